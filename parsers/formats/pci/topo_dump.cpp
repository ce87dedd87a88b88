// The JSON of `rdma_topo dump`, pretty or on one line.
//
// The list is cut into items before any is parsed, so that a bad item or an early end costs only that item.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pci/config_space.h"
#include "parsers/formats/pci/sysfs_path.h"
#include "parsers/formats/pci/topo_dump_item.h"

namespace topotriage {
namespace {

constexpr std::string_view topo_dump_sample = R"(
[{"realpath": "/sys/devices/pci0000:00/0000:00:00.0", "numa_node": "0",
  "modalias": "pci:v00008086d000009A2sv00008086sd00000000bc08sc80i00"}]
)";

constexpr size_t largest_dump_item = 256 << 10;

// A dump that has started, and whose closing bracket has not come yet.
class OpenDump {
 public:
  explicit OpenDump(TextContext& context) : context_(context) {}

  // False once the list has closed.
  bool feed(std::string_view text, uint64_t line) {
    // No JSON string spans lines, so a lost quote does no harm past its own.
    bool is_in_string = false;
    bool is_escaped = false;
    for (const char c : text) {
      if (is_in_string) {
        is_in_string = is_escaped || c != '"';
        is_escaped = !is_escaped && c == '\\';
        keep(c, line);
      } else if (c == ']' && depth_ == 0) {
        return false;
      } else if (!is_space(c)) {
        is_in_string = c == '"';
        read_outside_string(c, line);
      }
    }
    return true;
  }

  void close(bool has_end) {
    if (!has_end) {
      context_.report(ErrorType::input_truncated, fmt::format("the dump ends early, after {}",
                                                              count_of(functions_.size(), "whole item")));
    }
    const size_t listed = functions_.size();
    add_unlisted_bridges(functions_);
    const bool is_whole = has_end && !has_lost_item_ && functions_.size() == listed;
    PciListing listing{PciFormat::topo_dump, context_.source, is_whole, true, is_whole, {}};
    listing.functions.reserve(functions_.size());
    for (auto& [address, function] : functions_) {
      if (!function.config_bytes && !function.vendor_id && has_end) {
        function.damage = Seen<std::string>{"the dump has no sound item for this bridge", function.evidence};
      }
      listing.functions.push_back(std::move(function));
    }
    report_unprivileged_config(listing, context_.facts);
    context_.facts.pci.listings.push_back(std::move(listing));
  }

 private:
  void read_outside_string(char c, uint64_t line) {
    // Inside an item an object follows a key. Any other starts the next item, after a lost brace.
    if (c == '{' && !item_.empty() && !item_.ends_with(':')) {
      finish_item();
    }
    if (depth_ == 0 && c == ',') {
      finish_item();
      return;
    }
    keep(c, line);
    if (c == '{') {
      ++depth_;
    } else if (c == '}' && depth_ > 0) {
      --depth_;
      if (depth_ == 0) {
        finish_item();
      }
    }
  }

  void keep(char c, uint64_t line) {
    if (item_.empty()) {
      item_line_ = line;
    }
    if (item_.size() < largest_dump_item) {
      item_ += c;
    }
  }

  void finish_item() {
    depth_ = 0;
    if (item_.empty()) {
      return;
    }
    ++item_number_;
    Facts& facts = context_.facts;
    if (facts.has_room_for_record(facts.pci.function_count, context_.source)) {
      ++facts.pci.function_count;
      add(read_dump_item(item_, {context_.source, item_line_, {}}));
    }
    item_.clear();
  }

  void add(DumpItem item) {
    std::string name = fmt::format("item {} (line {})", item_number_, item_line_);
    if (item.function) {
      const Address address = item.function->address;
      name = fmt::format("item {} ({}, line {})", item_number_, address, item_line_);
      if (!functions_.try_emplace(address, std::move(*item.function)).second) {
        item.problems.emplace_back("repeats the address of an earlier one");
      }
    }
    has_lost_item_ = has_lost_item_ || !item.problems.empty();
    for (const std::string& problem : item.problems) {
      context_.report(ErrorType::dump_malformed, fmt::format("{} {}", name, problem));
    }
  }

  TextContext& context_;
  std::map<Address, PciFunction> functions_;
  std::string item_;
  uint64_t item_line_ = 0;
  size_t item_number_ = 0;
  size_t depth_ = 0;
  bool has_lost_item_ = false;
};

// A fence, a prompt or prose: what may follow a dump that was pasted in part.
bool is_foreign_to_json(std::string_view text) {
  return !text.empty() && !contains("\"{}[]", text.substr(0, 1)) && !text.ends_with(',') &&
         !text.ends_with('"') && text != "null";
}

bool starts_json_list(std::string_view text) {
  return consume(text, "[") &&
         (text.empty() || trim_left(text).starts_with('{') || contains(text, "\"realpath\":"));
}

class TopoDumpParser : public TextParser {
 public:
  explicit TopoDumpParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim_left(line.text);
    if (!dump_) {
      return look_for_start(text, line.number);
    }
    if (is_foreign_to_json(text)) {
      close(false);
      return false;
    }
    if (!dump_->feed(text, line.number)) {
      close(true);
    }
    return true;
  }

  void finish() override { close(false); }

 private:
  // Any JSON list starts alike, so its first lines are kept, but left to other parsers, until a key tells.
  bool look_for_start(std::string_view text, uint64_t number) {
    constexpr size_t most_opening_lines = 40;
    if (starts_json_list(text)) {
      opening_.clear();
      text.remove_prefix(1);
    } else if (opening_.empty() || opening_.size() > most_opening_lines || is_foreign_to_json(text)) {
      opening_.clear();
      return false;
    }
    if (!contains(text, "\"realpath\"") && !contains(text, "\"modalias\"")) {
      opening_.emplace_back(text.substr(0, largest_dump_item), number);
      return false;
    }
    dump_.emplace(context_);
    for (const auto& [earlier_text, earlier_number] : opening_) {
      dump_->feed(earlier_text, earlier_number);
    }
    opening_.clear();
    if (!dump_->feed(text, number)) {
      close(true);
    }
    return true;
  }

  void close(bool has_end) {
    if (dump_) {
      dump_->close(has_end);
      dump_.reset();
    }
  }

  TextContext& context_;
  std::vector<std::pair<std::string, uint64_t>> opening_;
  std::optional<OpenDump> dump_;
};

}  // namespace

Format topo_dump_format() {
  return {.name = "rdma_topo dump",
          .sample = topo_dump_sample,
          .by_text = make_text_parser<TopoDumpParser>,
          .opening = {.test = [](const TextContext& /*context*/,
                                 const Line& line) { return starts_json_list(line.text); }},
          .for_redact = {.context = {{42, R"(^[\[{ ]*"[^"]*" *[:,]?)"}}, .layout = LineLayout::json_dump}};
}

}  // namespace topotriage
