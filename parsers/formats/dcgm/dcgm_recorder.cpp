#include "parsers/formats/dcgm/dcgm_recorder.h"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// A table cuts words, and a paste may squeeze spaces, so the patterns see none.
void read_names_in_message(DcgmMessage& message) {
  static const Pattern gpu(R"((?:^|for|in|on|from|by|[:'])GPU(?:Id)?:?(\d{1,2})(?:\D|$))");
  static const Pattern bus_id(R"(busID=([0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d))");
  static const Pattern xid(R"((?i)DetectedXID(\d{1,3})\D)");
  std::string text = message.text;
  std::erase_if(text, is_space);
  if (const auto found = gpu.find(text); found && !message.gpu) {
    message.gpu = parse_integer((*found)[1]);
  }
  if (const auto found = bus_id.find(text)) {
    message.address = parse_address((*found)[1]);
  }
  if (const auto found = xid.find(text)) {
    message.xid = parse_integer((*found)[1]);
  }
}

// DCGM puts this in the middle of many messages, where it pushes the cause out of a report's line.
std::string without_stock_advice(const std::string& text) {
  return boost::replace_first_copy(
      text, "Check DCGM and system logs for errors. Reset GPU. Restart DCGM. Rerun diagnostics.", "...");
}

// A log repeats one complaint with other counts.
std::string wording_of_message(std::string text) {
  std::erase_if(text, is_digit);
  return text;
}

// The GPU's own, else the worst of the test.
std::optional<DcgmStatus> status_in_test(const DcgmTest& test, std::optional<int> gpu) {
  std::optional<DcgmStatus> worst;
  for (const DcgmTest::Result& result : test.results) {
    if (gpu && result.gpu == gpu) {
      return result.status;
    }
    worst = std::max(worst.value_or(result.status), result.status);
  }
  return worst;
}

bool is_result_explained(const DcgmTest& test, const DcgmTest::Result& result) {
  return std::ranges::any_of(test.messages, [&](const DcgmMessage& message) {
    return message.is_complaint && (!result.gpu || !message.gpu || message.gpu == result.gpu);
  });
}

}  // namespace

std::optional<DcgmStatus> parse_dcgm_status(std::string_view word) {
  const std::string lower = to_lower(word);
  if (lower == "pass" || lower == "healthy") {
    return DcgmStatus::pass;
  }
  if (lower == "skip" || lower == "not run" || lower == "not_run") {
    return DcgmStatus::skip;
  }
  if (lower == "warn" || lower == "warning") {
    return DcgmStatus::warn;
  }
  return lower == "fail" || lower == "failure" ? std::optional(DcgmStatus::fail) : std::nullopt;
}

std::vector<int> parse_dcgm_gpus(std::string_view list) {
  std::vector<int> gpus;
  for (const std::string_view item : split(list, ',')) {
    if (const auto gpu = parse_integer<uint8_t>(trim(item))) {
      gpus.push_back(*gpu);
    }
  }
  return gpus;
}

void DcgmRecorder::add(DcgmMessage message) {
  read_names_in_message(message);
  message.tool = tool_;
  if (output_.evidence.source.empty()) {
    output_.evidence = message.evidence;
  }
  Key key{message.test, message.gpu, message.xid ? message.xid : message.error_id,
          wording_of_message(message.text)};
  if (const auto known = positions_.find(key); known != positions_.end()) {
    output_.messages[known->second].last = message.last;
  } else if (context_.facts.has_room_for_record(output_.messages.size(), context_.source)) {
    // A log may be older than the GPUs, and other hosts may share it.
    if (message.gpu && tool_ != DcgmTool::host_engine && tool_ != DcgmTool::exporter) {
      add_gpu(*message.gpu, message.evidence);
    }
    positions_.emplace(std::move(key), output_.messages.size());
    output_.messages.push_back(std::move(message));
  }
}

void DcgmRecorder::add(DcgmTest test) {
  for (DcgmMessage& message : test.messages) {
    read_names_in_message(message);
  }
  // Results for single GPUs come first, since they explain that of the whole test.
  std::ranges::stable_partition(test.results, [](const auto& result) { return result.gpu.has_value(); });
  for (const DcgmTest::Result& result : test.results) {
    if (output_.evidence.source.empty()) {
      output_.evidence = result.evidence;
    }
    if (result.gpu) {
      add_gpu(*result.gpu, result.evidence);
    }
    if (result.status >= DcgmStatus::warn && !is_result_explained(test, result)) {
      test.messages.push_back({.gpu = result.gpu, .evidence = result.evidence});
    }
  }
  for (DcgmMessage& message : test.messages) {
    const std::optional<DcgmStatus> status = status_in_test(test, message.gpu);
    if (!message.text.empty()) {
      message.evidence.text = TextContext::excerpt({without_stock_advice(message.text)});
    }
    message.test = test.name;
    message.has_failed = status == DcgmStatus::fail;
    message.is_complaint = message.is_complaint && status != DcgmStatus::skip;
    add(std::move(message));
  }
  const auto has_passed = [](const DcgmTest::Result& result) { return result.status == DcgmStatus::pass; };
  if (status_in_test(test, std::nullopt) < DcgmStatus::warn &&
      std::ranges::any_of(test.results, has_passed)) {
    ++output_.tests_passed;
  }
}

void DcgmRecorder::add_gpu(int index, const Evidence& line, std::string_view serial) {
  GpuRecord gpu{.evidence = line};
  gpu.set(GpuField::index, {std::to_string(index), line});
  // In its place DCGM prints "<<<NOT_SUPPORTED>>>" and the like.
  if (!serial.empty() && !serial.starts_with('<') && serial != "0") {
    gpu.set(GpuField::serial, {std::string(serial), line});
  }
  gpus_.add(std::move(gpu));
}

void DcgmRecorder::end_output(bool is_whole) {
  DcgmOutput output = std::exchange(output_, {});
  positions_.clear();
  output.tests_passed = is_whole ? output.tests_passed : 0;
  std::vector<DcgmOutput>& outputs = context_.facts.gpu.dcgm_outputs;
  if (!output.evidence.source.empty() &&
      context_.facts.has_room_for_record(outputs.size(), context_.source)) {
    outputs.push_back(std::move(output));
  }
}

void DcgmRecorder::finish() {
  end_output(false);
  gpus_.finish();
}

}  // namespace topotriage
