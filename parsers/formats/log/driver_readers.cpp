// Readers for the lines of a module's build, and for the driver's refusal of a GPU.
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/log/readers.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

bool is_in_known_build(const LogState& log) {
  return log.module_build.section_number == log.context().section_number;
}

// A compiler's line looks the same whatever it builds, and nvidia-fs and nvidia-peermem are not the driver.
bool is_of_driver_build(const RuleMatch& match, const LogState& log) {
  static const Pattern driver_path(
      R"((?:/dkms/nvidia(?:-current|-srv|-open|-tesla[\d-]*)*/|/src/nvidia(?:-open)?-|NVIDIA-Linux-\w+-)\d|module nvidia\.ko)");
  const TextContext& context = log.context();
  const bool is_installer = contains(base_name(context.source), "nvidia-installer") ||
                            contains(context.section, "nvidia-installer");
  return is_installer || (is_in_known_build(log) && log.module_build.is_of_driver) ||
         driver_path.matches(match.message.text);
}

// Each kernel's build is an event of its own.
LogEvent* record_build_line(const RuleMatch& match, LogState& log) {
  const std::string_view kernel = is_in_known_build(log) ? log.module_build.kernel : "";
  LogEvent* event = log.record(match.key({.variant = kernel}), match.message);
  if (event != nullptr && !kernel.empty()) {
    event->details.try_emplace("kernel", kernel);
  }
  return event;
}

}  // namespace

bool read_installer_start(const RuleMatch& /*match*/, LogState& log) {
  log.module_build = {.section_number = log.context().section_number, .is_of_driver = true};
  return true;
}

bool read_build_start(const RuleMatch& match, LogState& log) {
  static const Pattern driver(R"(^nvidia(?:-current|-srv|-open|-tesla)*$)");
  log.module_build = {.section_number = log.context().section_number,
                      .is_of_driver = driver.matches(match["module"]),
                      .kernel = log.lasting(match["kernel"])};
  return true;
}

bool read_kernel_of_build(const RuleMatch& match, LogState& log) {
  log.module_build = {.section_number = log.context().section_number,
                      .is_of_driver = is_in_known_build(log) && log.module_build.is_of_driver,
                      .kernel = log.lasting(match["kernel"])};
  return true;
}

bool read_build_failure(const RuleMatch& match, LogState& log) {
  if (!is_of_driver_build(match, log)) {
    return false;
  }
  record_build_line(match, log);
  return true;
}

bool read_compiler_error(const RuleMatch& match, LogState& log) {
  constexpr size_t longest_quote = 160;
  if (!is_of_driver_build(match, log)) {
    return false;
  }
  if (LogEvent* event = record_build_line(match, log)) {
    event->details.try_emplace("error", match["error"].substr(0, longest_quote));
  }
  return true;
}

bool read_id_of_named_gpu(const RuleMatch& match, LogState& log) {
  if (const auto gpu = parse_address(match["device"])) {
    log.named_gpu.set(*gpu, match.message);
  }
  log.named_gpu_id.set(log.lasting(match["id"]), match.message);
  return true;
}

bool read_refused_gpu(const RuleMatch& match, LogState& log) {
  LogEvent* event = record_captures(match, log, log.named_gpu.at(match.message));
  if (const auto id = log.named_gpu_id.at(match.message); id && event != nullptr) {
    event->details.try_emplace("id", *id);
  }
  return true;
}

}  // namespace topotriage
