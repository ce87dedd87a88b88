// lspci's list of functions, from plain to -nnDvvvxxxx, with -m, -vmm or -P too, and nvidia-bug-report's
// stand-in for it.
#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/formats/pci/lspci_block.h"
#include "parsers/formats/pci/lspci_heading.h"

namespace topotriage {
namespace {

constexpr std::string_view lspci_sample = R"(
19:00.0 3D controller: NVIDIA Corporation Device 2330 (rev a1)
0000:3b:00.0 3D controller [0302]: NVIDIA Corporation GH100 [H100 SXM5 80GB] [10de:2330] (rev a1)
4c:00.0 0302: 10de:2330 (rev a1)
0000:5d:00.0 0302: Vendor 10de Device 2330 (rev a1)
)";

bool is_filtered_command(std::string_view command) {
  if (!contains(command, "lspci ")) {
    return false;
  }
  const std::vector<std::string_view> words = split_words(after(command, "lspci "));
  return std::ranges::any_of(words, [](std::string_view word) {
    const bool selects = word.starts_with('-') && (contains(word, "s") || contains(word, "d"));
    return selects || word.ends_with("grep") || word.ends_with("head") || word.ends_with("tail");
  });
}

// What grep leaves is of one kind or one vendor. A whole machine has disks or bridges beside its other
// devices, and starts at bus 0 or has many root ports.
bool has_variety_of_machine(const std::vector<PciFunction>& functions) {
  std::set<std::optional<uint16_t>> vendors;
  std::set<uint32_t> base_classes;
  bool has_bus_zero = false;
  size_t root_ports = 0;
  bool has_infrastructure = false;
  for (const PciFunction& function : functions) {
    vendors.insert(function.vendor_id);
    base_classes.insert(function.class_code.value_or(0) >> 16U);
    has_bus_zero = has_bus_zero || function.address.bus == 0;
    root_ports += function.port_type == PortType::root_port ? 1 : 0;
    has_infrastructure = has_infrastructure || function.has_base_class(pci_base_class::storage) ||
                         function.has_class(pci_class::host_bridge) ||
                         function.has_class(pci_class::isa_bridge) ||
                         function.has_class(pci_class::pci_bridge);
  }
  constexpr size_t many_root_ports = 4;
  const bool has_start =
      has_bus_zero || (functions.front().port_type == PortType::root_port && root_ports >= many_root_ports);
  return vendors.size() > 1 && base_classes.size() > 1 && has_start && has_infrastructure;
}

// Functions are listed in order, so a live link to a bus past the last of them shows that the rest is gone.
bool has_link_past_end(const std::vector<PciFunction>& functions) {
  const Address last = functions.back().address;
  return std::ranges::any_of(functions, [&](const PciFunction& port) {
    return port.buses && port.address.domain == last.domain && port.buses->secondary > last.bus &&
           port.link && port.link->value.width > 0 && port.is_slot_occupied.value_or(true);
  });
}

size_t indentation_of(std::string_view text) {
  return text.size() - trim_left(text).size();
}

class LspciParser : public TextParser {
 public:
  explicit LspciParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    if (section_number_ != context_.section_number) {
      finish();
      section_number_ = context_.section_number;
    }
    const std::string_view text = trim_left(line.text);
    if (read_record(text, line)) {
      return true;
    }
    if (text.empty()) {
      if (block_) {
        block_->mark_end();
      }
      return false;
    }
    if (is_hex_digit(text.front()) && read_heading(text, line)) {
      return true;
    }
    return block_ && read_detail(line);
  }

  void finish() override {
    close_record();
    end_listing();
  }

 private:
  void end_listing() {
    const bool ends_inside_block =
        block_ && block_->is_verbose() && !block_->has_end() && !block_->is_past_capabilities();
    close_block();
    if (!listing_.functions.empty()) {
      close_listing(ends_inside_block);
    }
    if (listing_.unplaced > 0) {
      context_.report(
          ErrorType::dump_malformed,
          fmt::format(
              "lspci -P hides the bus numbers of {}, which were not checked; run it with -PP, or without -P",
              count_of(listing_.unplaced, "function")));
    }
    listing_ = {};
  }

  // What is known of the listing so far.
  struct OpenListing {
    std::vector<PciFunction> functions;
    std::set<std::string> closing_words;  // how the last lines of whole blocks start
    SecondaryBuses secondary_buses;
    size_t unplaced = 0;  // by -P
    bool shows_paths = false;
    bool is_filtered = false;
    bool is_verbose = false;
    bool shows_drivers = false;  // `lspci -F` and old versions print none
  };

  // A function of -vmm, whose lines are still coming.
  struct OpenRecord {
    std::string place;
    std::string first_line;
    uint64_t number = 0;
    LspciRecord values;
  };

  // -vm, which is older, opens with "Device:" too.
  bool read_record(std::string_view text, const Line& line) {
    const std::string_view place = trim_left(after(text, ":"));
    const bool is_opening =
        (text.starts_with("Slot:") || text.starts_with("Device:")) && parse_lspci_place(place, {});
    if (record_ && !is_opening && record_->values.read(text)) {
      return true;
    }
    close_record();
    if (is_opening) {
      record_ = {std::string(place), std::string(TextContext::excerpt(line)), line.number, {}};
    }
    return false;
  }

  void close_record() {
    if (const std::optional<OpenRecord> record = std::exchange(record_, std::nullopt)) {
      const Line line{record->first_line, record->number};
      if (std::optional<PciFunction> function = record->values.function(context_.evidence(line))) {
        start_function(record->place, std::move(*function), line);
      }
    }
  }

  bool read_heading(std::string_view text, const Line& line) {
    const std::string_view place = before(text, " ");
    std::optional<PciFunction> function =
        parse_lspci_place(place, {})
            ? parse_lspci_description(trim_left(after(text, " ")), block_ && line.number <= last_line_ + 2)
            : std::nullopt;
    if (function) {
      start_function(place, std::move(*function), line);
    }
    return function.has_value();
  }

  void start_function(std::string_view first_word, PciFunction function, const Line& line) {
    if (block_) {
      block_->mark_successor();
      listing_.closing_words.insert(last_word_);
    }
    close_block();
    const LspciPlace place = parse_lspci_place(first_word, listing_.secondary_buses).value_or(LspciPlace());
    if (!place.address) {
      ++listing_.unplaced;
      return;
    }
    function.address = *place.address;
    function.parent = place.parent;
    // Addresses only rise, so a fall starts the output of another command.
    if (!listing_.functions.empty() && function.address <= listing_.functions.back().address) {
      end_listing();
    }
    listing_.shows_paths = listing_.shows_paths || place.parent;
    last_line_ = line.number;
    if (!context_.facts.has_room_for_record(context_.facts.pci.function_count, context_.source)) {
      return;
    }
    ++context_.facts.pci.function_count;
    if (listing_.functions.empty()) {
      listing_.is_filtered = is_filtered_command(context_.section);
    }
    function.evidence = context_.evidence(line);
    if (function.revision == 0xff) {
      function.reads_all_ones = Seen<bool>{true, function.evidence};
    }
    block_.emplace(context_, std::move(function));
    heading_indentation_ = indentation_of(line.text);
    has_details_ = false;
  }

  bool read_detail(const Line& line) {
    // Without their tabs the lines that we have no use for cannot be told from prose, so they are let pass.
    constexpr uint64_t longest_gap = 60;
    constexpr size_t longest_word = 12;
    const bool is_far = line.number > last_line_ + (has_details_ ? longest_gap : 2);
    if (is_far) {
      return false;
    }
    const bool is_inside = block_->is_verbose() && !block_->has_end() && !block_->is_past_capabilities() &&
                           line.number == last_line_ + 1 && indentation_of(line.text) > heading_indentation_;
    if (!block_->read(line) && !(is_inside && !starts_with_time_stamp(trim_left(line.text)))) {
      return false;
    }
    last_line_ = line.number;
    has_details_ = true;
    last_word_ = before(before(trim_left(line.text), ":"), " ").substr(0, longest_word);
    return true;
  }

  void close_block() {
    if (!block_) {
      return;
    }
    if (block_->was_access_denied()) {
      context_.report(
          ErrorType::privilege_missing,
          "lspci ran without root and says <access denied>, so links, ACS, ATS and VPD are unknown. "
          "Run it again with sudo");
    }
    listing_.is_verbose = listing_.is_verbose || block_->is_verbose();
    listing_.shows_drivers = listing_.shows_drivers || block_->has_kernel_lines();
    listing_.functions.push_back(std::move(*block_).finish());
    block_.reset();
    if (const PciFunction& function = listing_.functions.back(); function.buses) {
      listing_.secondary_buses[function.address] = function.buses->secondary;
    }
  }

  void close_listing(bool ends_inside_block) {
    std::vector<PciFunction>& functions = listing_.functions;
    const bool is_machine =
        !listing_.is_filtered && listing_.unplaced == 0 && has_variety_of_machine(functions);
    const bool lacks_end = is_machine && has_link_past_end(functions);
    const PciFunction& last = functions.back();
    // A paste often loses its last blank line. But a block ends as others did, and NVIDIA's devices end with
    // a line about their driver.
    const bool ends_oddly = is_machine && !listing_.closing_words.contains(last_word_);
    const bool is_cut =
        ends_inside_block && (lacks_end || ends_oddly || last.vendor_id == pci_vendor::nvidia ||
                              last.vendor_id == pci_vendor::mellanox);
    const bool may_be_cut =
        ends_inside_block && (last.reads_all_ones || last.has_class(pci_class::pci_bridge));
    if (is_cut) {
      context_.report(ErrorType::input_truncated,
                      fmt::format("lspci's output ends in the middle of {}", last.address));
      forget_last_line(functions.back());
    }
    if (!listing_.shows_drivers) {
      for (PciFunction& function : functions) {
        function.driver.reset();
      }
    }
    const bool places_bridges = std::ranges::all_of(functions, [](const PciFunction& function) {
      return !function.has_class(pci_class::pci_bridge) || function.buses || function.reads_all_ones;
    });
    const bool has_details = listing_.is_verbose || last.config_bytes ||
                             std::ranges::any_of(functions, [](const PciFunction& function) {
                               return function.buses.has_value();
                             });
    context_.facts.pci.listings.push_back(
        {PciFormat::lspci, context_.source, is_machine && !lacks_end && !is_cut && !may_be_cut,
         is_machine && (listing_.shows_paths || (has_details && places_bridges)), false,
         std::move(functions)});
  }

  // "Width x1" may be the start of "Width x16".
  void forget_last_line(PciFunction& function) const {
    for (BoxedFact<LinkMode>* link : {&function.link, &function.link_limit}) {
      if (*link && (*link)->evidence.line == last_line_ && (*link)->evidence.text.ends_with("x1")) {
        link->reset();
      }
    }
  }

  TextContext& context_;
  OpenListing listing_;
  std::optional<OpenRecord> record_;
  std::optional<LspciBlock> block_;
  size_t heading_indentation_ = 0;
  uint64_t last_line_ = 0;
  std::string last_word_;
  int section_number_ = 0;
  bool has_details_ = false;  // a line has followed the heading
};

bool may_open_lspci(const TextContext& /*context*/, const Line& line) {
  std::string_view text = line.text;
  const std::string_view address = consume_while(text, [](char c) { return is_hex_digit(c) || c == ':'; });
  return text.starts_with('.') && address.size() >= 5 && address[address.size() - 3] == ':';
}

}  // namespace

Format lspci_format() {
  return {.name = "lspci",
          .sample = lspci_sample,
          .by_text = make_text_parser<LspciParser>,
          .opening = {.starts = {"Slot:", "Device:"}, .test = may_open_lspci},
          .for_redact = {.context = {{1, R"(^(?:Slot|Device):\s+[[:xdigit:]:./]+$)"}},
                         .layout = LineLayout::hex_rows}};
}

}  // namespace topotriage
