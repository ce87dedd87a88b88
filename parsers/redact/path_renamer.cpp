#include "parsers/redact/path_renamer.h"

#include "parsers/facts/cluster_facts.h"
#include "parsers/facts/text.h"
#include "parsers/formats/pci/sysfs_path.h"
#include "parsers/redact/vocabulary.h"

namespace topotriage {
namespace {

bool starts_kernels_names(std::string_view name) {
  return name == "devices" || name == "bus" || name == "class" || parse_sysfs_address(name) ||
         (name.starts_with("pci") && split_sysfs_path(name));
}

// Only its name ties such a file of a must-gather to its node. The tables of pods have that name too.
bool is_file_of_operator_pod(std::string_view name) {
  return name.starts_with("gpu_operand_pod_") && stage_of_pod(name);
}

void append_component(std::string& path, std::string_view name) {
  path.append(path.empty() ? "" : "/").append(name);
}

}  // namespace

PathRenamer::PathRenamer(Scrubber& scrubber, const HostFacts& host) : scrubber_(scrubber) {
  for (const Manifest& manifest : host.manifests) {
    for (const CollectedItem& item : manifest.items) {
      for (const std::string_view name : split(item.path, '/')) {
        collectors_names_.emplace(name);
      }
    }
  }
}

const std::string& PathRenamer::scrubbed(std::string_view name) {
  const auto known = scrubbed_.find(name);
  return known != scrubbed_.end() ? known->second
                                  : scrubbed_.emplace(name, scrubber_.scrub(name)).first->second;
}

const std::string& PathRenamer::renamed(std::string_view name) {
  if (const auto known = renamed_.find(name); known != renamed_.end()) {
    return known->second;
  }
  if (name != ".." &&
      (collectors_names_.contains(name) || parse_sysfs_address(name) || is_file_of_operator_pod(name))) {
    return scrubbed(name);
  }
  // Letters of other scripts are part of a word.
  const auto is_in_word = [](char c) { return is_word_character(c) || static_cast<unsigned char>(c) > '~'; };
  Pseudonyms& pseudonyms = scrubber_.pseudonyms();
  std::string result;
  std::string_view rest = name == ".." ? std::string_view("parent") : scrubbed(name);
  while (!rest.empty()) {
    result += consume_while(rest, [&](char c) { return !is_in_word(c); });
    const std::string_view word = consume_while(rest, is_in_word);
    const bool stays = is_usual_in_file_names(word) || pseudonyms.is_own_name(word);
    const Identifier kind = pseudonyms.is_replaced_host(word) ? Identifier::host : Identifier::file_name;
    result += stays ? std::string(word) : pseudonyms.replace(kind, word);
  }
  return renamed_.emplace(name, std::move(result)).first->second;
}

std::string PathRenamer::rename(std::string_view path) {
  std::string result;
  for (const std::string_view name : split(path, '/')) {
    if (!name.empty() && name != ".") {
      append_component(result, renamed(name));
    }
  }
  return result.empty() ? "input" : result;
}

std::string PathRenamer::rename_kernel_path(std::string_view path) {
  std::string result;
  bool is_kernels = false;
  for (const std::string_view name : split(path, '/')) {
    is_kernels = is_kernels || starts_kernels_names(name);
    if (!name.empty() && name != ".") {
      append_component(result, is_kernels && name != ".." ? scrubbed(name) : renamed(name));
    }
  }
  return result;
}

std::string PathRenamer::rename_link_target(std::string_view target) {
  std::string result;
  for (const std::string_view name : split(target, '/')) {
    append_component(result, scrubbed(name));
  }
  return result;
}

}  // namespace topotriage
