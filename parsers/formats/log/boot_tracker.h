#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "parsers/formats/log/event_reducer.h"
#include "parsers/formats/log/log_message.h"

namespace topotriage {

// Cuts one host's kernel lines in one file into stretches, one for each boot in each section.
class BootTracker {
 public:
  // What the start of a boot says of the host. Only the file's latest boot is passed on.
  struct HostClaims {
    Fact<std::string> name;
    Fact<std::string> kernel_release;
    Fact<std::string> command_line;
    Fact<std::string> product;
    Fact<std::string> bios_version;
    Fact<bool> is_guest;
  };

  BootTracker(TextContext& context, EventReducer& events, std::vector<LogStretch>& stretches)
      : context_(context), events_(events), stretches_(stretches) {}

  // Call it for each kernel line before anything is recorded of it.
  void see(const LogMessage& line);

  void see_event() { has_content_ = true; }
  void see_kernel_start(const LogMessage& line);
  void see_driver_load(const LogMessage& line, std::string_view version);
  void see_reboot_mark(const LogMessage& line);

  // The parts of a crash dump are of one boot, in whatever order they stand.
  void see_part_of_dump() { is_dump_ = true; }

  // True until the stretch is known to be more than a few pasted lines.
  bool wants_more_lines() const { return !is_in_stretch() || !stretch_->is_long; }

  // The one being read; null before its first line.
  const LogStretch* stretch() const { return is_in_stretch() ? &*stretch_ : nullptr; }

  HostClaims& host() { return host_; }
  void finish(HostFacts& host);

 private:
  bool is_in_stretch() const { return stretch_ && stretch_->section_number == context_.section_number; }
  bool clock_shows_reboot(const Moment& now) const;
  bool load_shows_reboot(const Moment& now) const;
  void move_line_to_new_boot(const LogMessage& line);
  void open_stretch(const LogMessage& line, bool starts_at_boot);
  void close_stretch();

  TextContext& context_;
  EventReducer& events_;
  std::vector<LogStretch>& stretches_;
  std::optional<LogStretch> stretch_;
  Moment previous_;  // of the line before the current one
  int lines_ = 0;
  bool has_content_ = false;
  bool is_dump_ = false;
  HostClaims host_;
  HostClaims latest_host_;
};

}  // namespace topotriage
