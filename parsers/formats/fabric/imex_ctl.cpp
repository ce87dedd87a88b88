// nvidia-imex-ctl -N. Its legend is always printed, so it is passed over.
#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view imex_ctl_sample = R"(
Node #0   * 192.0.2.1 *   - READY         - Version: 580.82.07
Node #1   - 192.0.2.2     - UNAVAILABLE   - Version:
 Nodes From\To  0   1
       0        C   D
       1        I   I
Domain State: DEGRADED
)";

bool is_connection_cell(std::string_view word) {
  constexpr std::array<std::string_view, 10> cells = {"C", "N",   "R",   "D",   "I",
                                                      "A", "!V!", "!M!", "!A!", "..."};
  return std::ranges::find(cells, word) != cells.end();
}

class ImexCtlParser : public TextParser {
 public:
  explicit ImexCtlParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    std::string_view text = trim(line.text);
    if (text.starts_with("Node #")) {
      return read_node(text, line);
    }
    if (consume(text, "Nodes From\\To")) {
      read_header(text, line);
      return true;
    }
    if (consume(text, "Domain State: ")) {
      domain(line).state = {std::string(consume_while(text, is_upper)), context_.evidence(line)};
      finish();
      return true;
    }
    return !columns_.empty() && (text.empty() || read_row(text, line));
  }

  void finish() override {
    std::vector<ImexDomain>& domains = context_.facts.services.imex_domains;
    if (domain_ && context_.facts.has_room_for_record(domains.size(), context_.source)) {
      domains.push_back(std::move(*domain_));
    }
    domain_.reset();
    columns_.clear();
  }

 private:
  ImexDomain& domain(const Line& line) {
    if (!domain_) {
      domain_ = ImexDomain{.evidence = context_.evidence(line)};
    }
    return *domain_;
  }

  bool read_node(std::string_view text, const Line& line) {
    static const Pattern node(R"(^Node #(\d{1,4})\s+[-*]\s+(?:\* )?(\S+)(?: \*)?\s+- ([A-Z_]{4,}))");
    const auto fields = node.find(text);
    if (!fields) {
      return false;
    }
    if (!columns_.empty()) {
      finish();
    }
    domain(line).nodes[parse_integer((*fields)[1]).value_or(0)] = {
        std::string((*fields)[2]), std::string((*fields)[3]), context_.evidence(line)};
    return true;
  }

  void read_header(std::string_view text, const Line& line) {
    if (!columns_.empty()) {
      finish();
    }
    domain(line);
    for (const std::string_view word : split_words(text)) {
      columns_.push_back(parse_integer(word));
    }
  }

  bool read_row(std::string_view text, const Line& line) {
    const std::vector<std::string_view> words = split_words(text);
    const std::optional<int> from = parse_integer(words.front());
    if (!from || words.size() < 2 || !is_connection_cell(words[1])) {
      return false;
    }
    std::vector<ImexDomain::Connection>& connections = domain(line).connections;
    for (size_t column = 0; column < columns_.size() && column + 1 < words.size(); ++column) {
      const std::string_view cell = words[column + 1];
      if (columns_[column] && is_connection_cell(cell) && cell != "..." &&
          context_.facts.has_room_for_record(cells_read_++, context_.source)) {
        connections.push_back({*from, *columns_[column], {std::string(cell), context_.evidence(line)}});
      }
    }
    return true;
  }

  TextContext& context_;
  std::optional<ImexDomain> domain_;
  std::vector<std::optional<int>> columns_;  // none where a paste has "..."
  size_t cells_read_ = 0;
};

}  // namespace

Format imex_ctl_format() {
  return {.name = "nvidia-imex-ctl",
          .sample = imex_ctl_sample,
          .by_text = make_text_parser<ImexCtlParser>,
          .opening = {.cues = {"Node #0", "Nodes From\\To", "Domain State:"}, .is_in_logs = true}};
}

}  // namespace topotriage
