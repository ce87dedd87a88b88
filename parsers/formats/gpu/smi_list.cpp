// nvidia-smi -L, and nvlink -s, -e and -R, which put their lines under the same heading.
#include <algorithm>
#include <array>
#include <charconv>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/formats/remarks.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_list_sample = R"(
GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-5269b708-678a-b1a8-60f0-c90406537486)
         Link 0: 26.562 GB/s
         Link 1: <inactive>
         Link 0: Replay Errors: 0
)";

// A sleeping link is trained, and wakes when there is traffic.
std::optional<bool> link_is_up(std::string_view state) {
  state = without_remarks(state);
  const std::string lower = to_lower(state);
  if (lower == "inactive") {
    return false;
  }
  if (lower == "sleep" || lower == "active") {
    return true;
  }
  const auto speed = state.ends_with(" GB/s") ? parse_leading_number(state) : std::nullopt;
  return speed ? std::optional(*speed > 0) : std::nullopt;
}

// The counters that DCGM judges. The rest count traffic, or errors that were corrected.
bool is_link_error_counter(std::string_view name) {
  constexpr std::array<std::string_view, 14> names = {
      "Replay Errors", "Recovery Errors", "CRC Errors",
      // From Blackwell on
      "Malformed packet Errors", "Buffer overrun Errors", "Rx Errors", "Rx remote Errors",
      "Rx General Errors", "Local link integrity Errors", "Link recovery successful events",
      "Link recovery failed events", "Total link recovery events", "Effective Errors", "Symbol Errors"};
  return std::ranges::find(names, name) != names.end();
}

// "15e-255" is the driver's zero.
std::optional<double> parse_bit_error_rate(std::string_view text) {
  double rate = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), rate);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() ? std::optional(rate)
                                                                             : std::nullopt;
}

class SmiListParser : public TextParser {
 public:
  explicit SmiListParser(TextContext& context) : context_(context), recorder_(context, GpuView::list) {}

  bool read(const Line& line) override {
    if (context_.section_number != section_number_) {
      section_number_ = context_.section_number;
      end_gpu();
      recorder_.end_output();
    }
    std::string_view text = trim_left(line.text);
    consume(text, "**");  // the whole line in bold
    if (text.starts_with("GPU ")) {
      return read_heading(text, line);
    }
    if (text.starts_with("Link ")) {
      return read_link(text.substr(5), line);
    }
    if (text.starts_with("NVML: ") && to_lower(text).ends_with("all links are inactive")) {
      store_value(current_gpu(), GpuField::no_link_up, text, context_, line);
      return true;
    }
    if (gpu_ && (text.starts_with("Device does not have or support N") ||
                 text.ends_with("not supported for Devices in MIG mode"))) {
      store_value(*gpu_, GpuField::no_link_status, text, context_, line);
      return true;
    }
    if (gpu_ && text.starts_with("MIG ") && contains(text, "(UUID: MIG-")) {
      store_value(*gpu_, GpuField::mig_mode, "Enabled", context_, line);
      return true;
    }
    return false;
  }

  void finish() override {
    end_gpu();
    recorder_.finish();
  }

 private:
  bool read_heading(std::string_view text, const Line& line) {
    if (!contains(text, "(UUID")) {
      // With its UUID cut off, the heading reads like an environment report's, whose parser takes it.
      if (is_gpu_name(after(text, ": "))) {
        start_gpu(before(text.substr(4), ":"), after(text, ": "), line);
        is_tentative_ = true;
      }
      return false;
    }
    static const Pattern heading(R"(^GPU (\d{1,2}): (.*?) *\(UUID:? *([^)]*))");
    const auto found = heading.find(text);
    if (found) {
      start_gpu((*found)[1], (*found)[2], line);
      // Half a UUID would pass for another GPU's.
      if (contains(after(text, "(UUID"), ")")) {
        store_value(current_gpu(), GpuField::uuid, (*found)[3], context_, line);
      }
    }
    return found.has_value();
  }

  void start_gpu(std::string_view index, std::string_view name, const Line& line) {
    end_gpu();
    recorder_.note_command();
    store_value(current_gpu(), GpuField::index, index, context_, line);
    store_value(current_gpu(), GpuField::name, name, context_, line);
  }

  bool read_link(std::string_view text, const Line& line) {
    const auto number = parse_integer<uint8_t>(consume_while(text, is_digit));
    if (!number || !consume(text, ":")) {
      return false;
    }
    text = trim_left(text);
    if (const auto is_up = link_is_up(text)) {
      // The same link again belongs to a GPU whose heading was dropped.
      if (gpu_ && gpu_->links.contains(*number) && gpu_->links[*number].is_up) {
        end_gpu();
      }
      link(*number, line).is_up = Seen<bool>{*is_up, context_.evidence(line)};
      return true;
    }
    if (contains(text, ": ") || text.starts_with("Remote Device ")) {
      return read_counter(*number, before(text, ":"), without_remarks(after(text, ":")), line);
    }
    // A browser that takes "<inactive>" for a tag leaves nothing at all.
    if (gpu_ && !is_tentative_) {
      store_not_understood(*gpu_, "link state", context_.evidence(line));
    }
    return gpu_ && !is_tentative_;
  }

  bool read_counter(int number, std::string_view name, std::string_view value, const Line& line) {
    const bool is_rate = name == "Effective BER";
    const auto count = parse_integer<uint64_t>(value);
    if (const auto rate = is_rate ? parse_bit_error_rate(value) : std::nullopt) {
      link(number, line).effective_bit_error_rate = Seen<double>{*rate, context_.evidence(line)};
    } else if (!is_rate && !is_link_error_counter(name)) {
      return gpu_ && (count || name == "Symbol BER" || name.starts_with("Remote Device "));
    } else if (count) {
      link(number, line).errors[std::string(name)] = {*count, context_.evidence(line)};
    } else if (value != "N/A" && value != "Not Supported") {
      store_not_understood(current_gpu(), name, context_.evidence(line));
    }
    return true;
  }

  NvLink& link(int number, const Line& line) {
    GpuRecord& gpu = current_gpu();
    if (gpu.evidence.source.empty()) {
      gpu.evidence = context_.evidence(line);
    }
    return gpu.links[number];
  }

  GpuRecord& current_gpu() {
    is_tentative_ = false;
    return gpu_ ? *gpu_ : gpu_.emplace();
  }

  void end_gpu() {
    if (gpu_ && !is_tentative_) {
      recorder_.add(std::move(*gpu_));
    }
    gpu_.reset();
  }

  TextContext& context_;
  GpuRecorder recorder_;
  int section_number_ = 0;
  std::optional<GpuRecord> gpu_;
  bool is_tentative_ = false;  // it counts only if link lines follow
};

}  // namespace

Format smi_list_format() {
  return {.name = "nvidia-smi -L or nvlink",
          .sample = smi_list_sample,
          .by_text = make_text_parser<SmiListParser>,
          .opening = {.starts = {"GPU ", "Link ", "NVML: ", "**Link "}}};
}

}  // namespace topotriage
