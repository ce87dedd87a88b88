// kubectl describe node, and kubectl get node as YAML or JSON. Indentation is not relied on, since grep and
// pasting lose it.
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/cluster/kubectl_fields.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view kubectl_nodes_sample = R"(
Name:               gpu-07
Roles:              worker
Labels:             kubernetes.io/hostname=gpu-07
                    nvidia.com/gpu.count=8
Capacity:
  cpu:             128
  nvidia.com/gpu:  8
Allocatable:
  cpu:             128
  nvidia.com/gpu:  7
Allocated resources:
  nvidia.com/gpu   4   4
)";

bool is_gpu_label(std::string_view name) {
  return (name.starts_with("nvidia.com/") && !contains(name, " ")) || name.ends_with("10de.present");
}

// What follows the two lists of resources, and may name the same resources for another purpose.
bool ends_node_resources(std::string_view key) {
  return key == "System Info" || key == "Allocated resources" || key == "Non-terminated Pods" ||
         key == "conditions" || key == "nodeInfo" || key == "metadata" || key == "Labels" ||
         to_lower(key) == "limits" || to_lower(key) == "requests";
}

class KubectlNodesParser : public TextParser {
 public:
  explicit KubectlNodesParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    if (std::exchange(section_number_, context_.section_number) != context_.section_number) {
      finish();
    }
    const KubectlField field = split_kubectl_field(line.text);
    return read_name(field, line) || read_heading(field.key, line) || read_resource(field, line) ||
           read_label(field, line);
  }

  void finish() override {
    std::vector<ClusterNode>& nodes = context_.facts.cluster.nodes;
    const bool has_gpus = !node_.labels.empty() || !node_.capacity.empty() || !node_.allocatable.empty();
    if (has_gpus && context_.facts.has_room_for_record(nodes.size(), context_.source)) {
      nodes.push_back(std::move(node_));
    }
    node_ = {};
    list_ = nullptr;
    is_node_ = false;
    has_allocatable_ = false;
  }

 private:
  // Many things have a "Name:". Only what comes after it shows that it is a node's.
  bool read_name(const KubectlField& field, const Line& line) {
    if (field.key == "kind" && field.value != "List" && (field.value == "Node" || !is_node_)) {
      finish();
      is_node_ = field.value == "Node";
      return is_node_;
    }
    if (field.key == "Name") {
      finish();
      node_ = {.name = std::string(field.value), .evidence = context_.evidence(line)};
      return false;
    }
    const bool is_name =
        (field.key == "name" && is_node_) || (field.key == "Hostname" && contains(line.text, "  "));
    if (is_name && node_.name.empty()) {
      node_.name = field.value;
      node_.evidence = context_.evidence(line);
      return is_node_;
    }
    is_node_ = is_node_ || (field.key == "Roles" && !node_.name.empty());
    return field.key == "Roles" && is_node_;
  }

  bool read_heading(std::string_view key, const Line& line) {
    const bool is_capacity = key == "Capacity" || key == "capacity";
    const bool is_allocatable = key == "Allocatable" || key == "allocatable";
    if (!is_capacity && !is_allocatable) {
      const bool ends_list = list_ != nullptr && ends_node_resources(key);
      list_ = ends_list ? nullptr : list_;
      return ends_list && is_node_;
    }
    if (is_capacity ? !node_.capacity.empty() : has_allocatable_) {
      finish();  // grep has dropped the next node's name
    }
    list_ = is_capacity ? &node_.capacity : &node_.allocatable;
    has_allocatable_ = has_allocatable_ || is_allocatable;
    note_place(line);
    return is_node_ || is_allocatable;
  }

  bool read_resource(const KubectlField& field, const Line& line) {
    if (field.key == "pods" && list_ == &node_.capacity) {
      node_.shows_capacity = true;
      return true;
    }
    const std::optional<int> count = parse_integer(field.value);
    if (!field.key.starts_with("nvidia.com/") || !count) {
      return false;
    }
    ClusterNode::Resources* list = list_ != nullptr ? list_ : list_without_heading(field.key);
    if (list == nullptr) {
      return false;
    }
    list->try_emplace(std::string(field.key), Seen<int>{*count, context_.evidence(line)});
    note_place(line);
    return true;
  }

  // "kubectl describe node | grep nvidia.com/gpu:" gives the capacity and then the allocatable.
  ClusterNode::Resources* list_without_heading(std::string_view resource) {
    if (!contains(context_.section, "describe no") || has_allocatable_) {
      return nullptr;
    }
    if (node_.allocatable.contains(resource)) {
      finish();
    }
    return node_.capacity.contains(resource) ? &node_.allocatable : &node_.capacity;
  }

  bool read_label(const KubectlField& field, const Line& line) {
    const bool is_described = field.key.empty() || field.key == "Labels";
    const std::string_view name = is_described ? before(field.value, "=") : field.key;
    const std::string_view value = is_described ? after(field.value, "=") : field.value;
    // A pod's node selector looks the same.
    const bool may_be_label = is_node_ || name == "nvidia.com/gpu.count" ||
                              name == "nvidia.com/gpu.product" || name == "nvidia.com/gpu.replicas" ||
                              name.ends_with("-upgrade-state");
    if (!may_be_label || !is_gpu_label(name) || value.empty() || contains(name, "last-applied")) {
      return false;
    }
    node_.labels.try_emplace(std::string(name),
                             Seen<std::string>{std::string(value), context_.evidence(line)});
    note_place(line);
    return true;
  }

  void note_place(const Line& line) {
    if (node_.evidence.source.empty()) {
      node_.evidence = context_.evidence(line);
    }
  }

  TextContext& context_;
  int section_number_ = 0;
  ClusterNode node_;
  ClusterNode::Resources* list_ = nullptr;  // that the lines now read belong to
  bool is_node_ = false;
  bool has_allocatable_ = false;
};

}  // namespace

Format kubectl_nodes_format() {
  return {.name = "Kubernetes node",
          .sample = kubectl_nodes_sample,
          .by_text = make_text_parser<KubectlNodesParser>,
          .opening = {.starts = {"Name: ", "Hostname: ", "Capacity:", "Allocatable:", "Allocated resources:",
                                 "kind: ", "name: ", "capacity:", "allocatable:", R"("kind": )",
                                 R"("name": )", R"("capacity":)", R"("allocatable":)"},
                      .cues = {"nvidia.com/", "10de.present"}},
          .for_redact = {.context = {{2, "^Name: "}, {12, R"(^"?[Cc]apacity"?:|^Hostname:  )"}}}};
}

}  // namespace topotriage
