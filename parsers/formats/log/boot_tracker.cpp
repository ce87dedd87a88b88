#include "parsers/formats/log/boot_tracker.h"

#include <utility>
#include <vector>

namespace topotriage {
namespace {

constexpr int lines_in_a_long_stretch = 40;

template <typename Value>
void pass_on_claim(const Fact<Value>& claim, std::vector<Seen<Value>>& claims) {
  if (claim) {
    claims.push_back(*claim);
  }
}

}  // namespace

void BootTracker::see(const LogMessage& line) {
  if (!is_in_stretch()) {
    open_stretch(line, false);
  } else if (!is_dump_ && clock_shows_reboot(line.when)) {
    open_stretch(line, true);
  }
  previous_ = stretch_->last;
  if (line.when.has_clock()) {
    stretch_->last = line.when;
  }
  if (!stretch_->is_long) {
    stretch_->is_long = ++lines_ >= lines_in_a_long_stretch;
  }
  if (!host_.name && !line.host.empty()) {
    host_.name = {std::string(line.host), context_.evidence(line.line)};
  }
}

// Lines swap places by a little, and people paste them in any order, so only a long way back counts.
bool BootTracker::clock_shows_reboot(const Moment& now) const {
  constexpr std::chrono::seconds disorder{30};
  const Moment& last = stretch_->last;
  if (!now.uptime || !last.uptime || *now.uptime > *last.uptime - disorder) {
    return false;
  }
  const bool has_time_passed = wall_seconds_between(last, now) > 0.0;
  return has_time_passed || *now.uptime < *last.uptime / 2;
}

// A log that was filtered for the driver's lines shows no other sign of a boot.
bool BootTracker::load_shows_reboot(const Moment& now) const {
  constexpr double seconds_of_a_clock_step = 600;
  if (wall_seconds_between(now, previous_) > seconds_of_a_clock_step) {
    return true;  // boots were pasted newest first
  }
  if (now.uptime && now.local && previous_.local) {
    return wall_seconds_between(previous_, boot_time_of(now)) > 0.0;
  }
  return !now.uptime && !stretch_->shows_kernel_start &&
         read_log_name(context_.source, context_.section).is_syslog;
}

void BootTracker::see_kernel_start(const LogMessage& line) {
  if (has_content_ && !is_dump_) {
    move_line_to_new_boot(line);
  }
  stretch_->first = origin_of(line, context_);
  stretch_->starts_at_boot = true;
  stretch_->shows_kernel_start = true;
  has_content_ = true;
}

void BootTracker::see_driver_load(const LogMessage& line, std::string_view version) {
  if (has_content_ && load_shows_reboot(line.when)) {
    move_line_to_new_boot(line);
  }
  stretch_->driver_load = origin_of(line, context_);
  stretch_->driver_version = version;
  has_content_ = true;
}

void BootTracker::see_reboot_mark(const LogMessage& line) {
  if (is_in_stretch()) {
    open_stretch(line, true);
  }
}

void BootTracker::move_line_to_new_boot(const LogMessage& line) {
  stretch_->last = previous_;
  open_stretch(line, true);
}

void BootTracker::open_stretch(const LogMessage& line, bool starts_at_boot) {
  close_stretch();
  events_.start_stretch();
  stretch_ = {.section = context_.section,
              .section_number = context_.section_number,
              .first = origin_of(line, context_),
              .last = line.when,
              .starts_at_boot = starts_at_boot};
  if (starts_at_boot) {
    latest_host_ = {};
  }
}

void BootTracker::close_stretch() {
  if (!stretch_) {
    return;
  }
  const LogName name = read_log_name(context_.source, stretch_->section);
  const bool tells_more = host_.kernel_release || host_.command_line || !latest_host_.kernel_release;
  if (name.boot.value_or(0) == 0 && !name.is_rotated && tells_more) {
    if (!host_.name) {
      host_.name = latest_host_.name;
    }
    latest_host_ = host_;
  }
  const Limit& limit = context_.facts.limits.events;
  if (stretches_.size() < limit.value) {
    stretches_.push_back(std::move(*stretch_));
  } else {
    context_.facts.add_error(limit.exceeded_in(context_.source));
  }
  stretch_.reset();
  host_ = {};
  lines_ = 0;
  has_content_ = false;
  is_dump_ = false;
}

void BootTracker::finish(HostFacts& host) {
  close_stretch();
  pass_on_claim(latest_host_.name, host.logged.names);
  pass_on_claim(latest_host_.kernel_release, host.logged.kernel_releases);
  pass_on_claim(latest_host_.command_line, host.logged.kernel_command_lines);
  pass_on_claim(latest_host_.product, host.logged.products);
  pass_on_claim(latest_host_.bios_version, host.logged.bios_versions);
  pass_on_claim(latest_host_.is_guest, host.is_guest);
}

}  // namespace topotriage
