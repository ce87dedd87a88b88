// The drawing of `lspci -t` and `-tv`.
//
// Pasting squeezes spaces, so columns are ignored: "+" opens a fork, "\" is its last branch, and a line has
// one "|" for each fork that is open above its own.
#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pci/lspci_names.h"

namespace topotriage {
namespace {

constexpr std::string_view lspci_tree_sample = R"(
-+-[0000:16]-+-00.0-[17-1a]----00.0-[18-1a]--+-08.0-[19]--
 |           |                               \-10.0-[1a]----00.0  NVIDIA Corporation GA102GL [RTX A6000]
 |           \-05.0  Intel Corporation Device 2034
 \-[0000:00]---00.0
)";

// Where the next function of the drawing sits.
struct TreePlace {
  uint32_t domain = 0;
  std::optional<BusRange> buses;  // unknown in what grep leaves of a tree
  std::optional<Address> bridge;
};

// "00.0"
bool starts_with_device_number(std::string_view text) {
  return text.size() >= 4 && is_hex_digit(text[0]) && is_hex_digit(text[1]) && text[2] == '.' &&
         is_digit(text[3]);
}

// "[0000:16]", "[17-1a]" or, from old versions, "[0000:17-1a]". Drops it from `text`.
std::optional<TreePlace> consume_bus_label(std::string_view& text, const TreePlace& above) {
  std::string_view label = before(text, "]");
  if (label.size() == text.size() || !consume(label, "[")) {
    return std::nullopt;
  }
  const size_t size = label.size() + 2;
  std::optional<uint32_t> domain = above.domain;
  if (contains(label, ":")) {
    domain = parse_hex<uint32_t>(before(label, ":"));
    label = after(label, ":");
  }
  const auto first = parse_hex<uint8_t>(before(label, "-"));
  const auto last = contains(label, "-") ? parse_hex<uint8_t>(after(label, "-")) : first;
  if (!domain || !first || !last) {
    return std::nullopt;
  }
  text.remove_prefix(size);
  return TreePlace{*domain, BusRange{*first, *last}, domain == above.domain ? above.bridge : std::nullopt};
}

bool starts_with_tree_node(std::string_view text) {
  const bool has_domain =
      text.starts_with('[') && before(text, ":").size() >= 5 && contains(before(text, "]"), ":");
  return starts_with_device_number(text) ||
         (has_domain && consume_bus_label(text, {}) && text.starts_with('-'));
}

class LspciTreeParser : public TextParser {
 public:
  explicit LspciTreeParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    std::string_view text = line.text;
    const std::string_view margin = consume_while(text, [](char c) { return c == '|' || is_space(c); });
    const bool is_top = text.starts_with("-[") || text.starts_with("-+-[");
    const bool is_branch = text.starts_with("+-") || text.starts_with("\\-");
    if ((!is_top && !is_branch) || !starts_with_tree_node(text.substr(is_top ? text.find('[') : 2))) {
      return false;
    }
    if (line.number > last_line_ + 2 || (is_top && !forks_.empty())) {
      finish();
    }
    last_line_ = line.number;
    if (is_top) {
      has_top_ = true;
      read_branch(text, {}, line);
    } else {
      const TreePlace place =
          resume_fork(static_cast<size_t>(std::ranges::count(margin, '|')), text.starts_with('\\'));
      read_branch(text.substr(1), place, line);
    }
    return true;
  }

  void finish() override {
    const bool is_unbroken = has_top_ && !has_gap_;
    if (is_unbroken && !forks_.empty()) {
      context_.report(ErrorType::input_truncated,
                      fmt::format("the tree of lspci -t ends early, at line {}", last_line_));
    }
    if (!functions_.empty()) {
      context_.facts.pci.listings.push_back({PciFormat::lspci_tree, context_.source,
                                             is_unbroken && forks_.empty(), is_unbroken, false,
                                             std::move(functions_)});
    }
    functions_.clear();
    forks_.clear();
    has_top_ = false;
    has_gap_ = false;
  }

 private:
  TreePlace resume_fork(size_t forks_above, bool is_last_branch) {
    constexpr size_t most_forks = 256;
    if (forks_.size() != forks_above + 1) {
      has_gap_ = true;
      const uint32_t domain = functions_.empty() ? 0 : functions_.back().address.domain;
      forks_.assign(std::min(forks_above + 1, most_forks), TreePlace{domain, std::nullopt, std::nullopt});
    }
    const TreePlace place = forks_.back();
    if (is_last_branch) {
      forks_.pop_back();
    }
    return place;
  }

  // Reads nodes and the dashes between them, up to the name of the last.
  void read_branch(std::string_view text, TreePlace place, const Line& line) {
    while (true) {
      const std::string_view joint = consume_while(text, [](char c) { return c == '-' || c == '+'; });
      if (contains(joint, "+")) {
        forks_.push_back(place);
      }
      std::optional<TreePlace> below = consume_bus_label(text, place);
      if (!below && starts_with_device_number(text)) {
        below = read_function(text, place, line);
      }
      if (!below) {
        return;
      }
      place = *below;
    }
  }

  // Drops the function from `text`. If it is a bridge, returns the place below it.
  std::optional<TreePlace> read_function(std::string_view& text, const TreePlace& place, const Line& line) {
    std::optional<Address> address;
    if (place.buses) {
      address = parse_address(
          fmt::format("{:04x}:{:02x}:{}", place.domain, place.buses->secondary, text.substr(0, 4)));
    }
    text.remove_prefix(4);
    const bool is_bridge = consume(text, "-");
    std::optional<TreePlace> below = is_bridge ? consume_bus_label(text, place) : std::nullopt;
    // In what grep leaves, a line can seem to continue a fork that is not its own.
    const bool is_astray = below && place.bridge && place.buses && below->domain == place.domain &&
                           (below->buses->secondary <= place.buses->secondary ||
                            below->buses->secondary > place.buses->subordinate);
    if (is_astray) {
      has_gap_ = true;
      address.reset();
    }
    if (below) {
      below->bridge = below->domain == place.domain ? address : std::nullopt;
    }
    Facts& facts = context_.facts;
    if (address && facts.has_room_for_record(facts.pci.function_count, context_.source)) {
      ++facts.pci.function_count;
      PciFunction& function = functions_.emplace_back();
      function.address = *address;
      function.parent = place.bridge;
      function.evidence = context_.evidence(line);
      if (is_bridge) {
        function.class_code = uint32_t{pci_class::pci_bridge} << 8U;
      } else {
        read_device_description(trim_left(text), function);
      }
    }
    return below;
  }

  TextContext& context_;
  std::vector<PciFunction> functions_;
  std::vector<TreePlace> forks_;
  uint64_t last_line_ = 0;
  bool has_top_ = false;
  bool has_gap_ = false;
};

}  // namespace

Format lspci_tree_format() {
  return {.name = "lspci tree",
          .sample = lspci_tree_sample,
          .by_text = make_text_parser<LspciTreeParser>,
          .opening = {.starts = {"-[", "-+-[", "+-", "\\-", "|"}}};
}

}  // namespace topotriage
