// nodes_config.cfg, with one address or host name a line: by its name, under a heading that names it, or as a
// whole file of addresses.
#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view imex_node_list_sample = "192.0.2.1\n192.0.2.2\n";

// In a paste, prose may follow the file with no heading between them.
bool may_be_in_node_list(std::string_view text) {
  const auto is_alphanumeric = [](char c) { return is_letter(c) || is_digit(c); };
  const bool is_one_name =
      !contains(text, " ") && is_alphanumeric(text.front()) && is_alphanumeric(text.back());
  return is_one_name || text.starts_with('#') || is_ip_address(text);
}

class ImexNodeListParser : public TextParser {
 public:
  explicit ImexNodeListParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    if (section_number_ != context_.section_number) {
      finish();
      section_number_ = context_.section_number;
    }
    const std::string_view text = trim(line.text);
    if (base_name(context_.source) == "nodes_config.cfg") {
      return add_line(line);
    }
    if (text.empty()) {
      return false;
    }
    const bool is_named = context_.section.ends_with("nodes_config.cfg");
    const bool is_from_top = line.number == list_.lines.size() + 1;
    const bool is_entry = is_named ? may_be_in_node_list(text) : is_from_top && is_ip_address(text);
    if (!is_entry) {
      if (!is_named) {
        list_.lines.clear();  // addresses above other text may be anything
      }
      return false;
    }
    return add_line(line);
  }

  void finish() override {
    std::vector<ImexNodeFile>& files = context_.facts.services.imex_node_files;
    if (!list_.lines.empty() && context_.facts.has_room_for_record(files.size(), context_.source)) {
      list_.evidence = list_.lines.front().evidence;
      files.push_back(std::move(list_));
    }
    list_ = {};
  }

 private:
  bool add_line(const Line& line) {
    if (context_.facts.has_room_for_record(list_.lines.size(), context_.source)) {
      list_.lines.push_back({std::string(TextContext::excerpt(line)), context_.evidence(line)});
    }
    return true;
  }

  TextContext& context_;
  ImexNodeFile list_;
  int section_number_ = 0;
};

bool may_open_node_list(const TextContext& context, const Line& line) {
  return line.number == 1 || context.source.ends_with("nodes_config.cfg") ||
         context.section.ends_with("nodes_config.cfg");
}

}  // namespace

Format imex_node_list_format() {
  return {.name = "IMEX node list",
          .sample = imex_node_list_sample,
          .sample_path = "etc/nvidia-imex/nodes_config.cfg",
          .by_text = make_text_parser<ImexNodeListParser>,
          .opening = {.test = may_open_node_list},
          .for_redact = {.layout = LineLayout::node_list}};
}

}  // namespace topotriage
