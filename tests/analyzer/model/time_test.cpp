#include "parsers/facts/time.h"

#include "analyzer/pipeline/analyze.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "tests/support/host_samples.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

Moment moment_of_stamp(const std::string& stamp) {
  return split_log_prefix(stamp + " ash1 kernel: x").when;
}

std::optional<double> seconds_between_stamps(const std::string& from, const std::string& to) {
  return wall_seconds_between(moment_of_stamp(from), moment_of_stamp(to));
}

std::string first_seen_in(const Files& files) {
  return iso_time(diagnose_files(files).findings.at(0).first_seen).value_or("unknown");
}

Diagnosis diagnose_in_window(const std::string& log, const TimeWindow& window) {
  InputReader reader({.window = window});
  read_files({{"syslog", log}}, reader);
  return analyze(reader.finish());
}

}  // namespace

TEST_CASE("moments compare by UTC if both zones are known, and else by local time") {
  CHECK(seconds_between_stamps("2026-04-03T10:30:00+0200", "2026-04-03T09:00:00Z") == 1800.0);
  CHECK(seconds_between_stamps("2026-04-03 01:30:00 PDT", "2026-04-03T09:00:00+00:00") == 1800.0);
  CHECK(seconds_between_stamps("2026-04-03T10:30:00+0200", "2026-04-03T09:00:00") == -5400.0);
  CHECK(seconds_between_stamps("Dec 31 23:59:59", "Jan  1 00:00:01") == 2.0);
  CHECK(seconds_between_stamps("Feb 28 00:00:00", "2025-03-01T00:00:00") == 86400.0);
  CHECK_FALSE(seconds_between_stamps("[  12.000000]", "Jan  1 00:00:01").has_value());
  CHECK_FALSE(moment_of_stamp("2026-02-30T00:00:00Z").local.has_value());
}

TEST_CASE("zones decide whether a start followed a failure") {
  const std::string east = "2026-04-03T10:30:00+0200 ash1";
  const std::string later_in_utc = "2026-04-03T09:00:00+0000 ash1";
  CHECK(alarms(diagnose_files({{"a", fm_refused(east)}, {"b", fm_came_up(later_in_utc)}})).empty());
  CHECK(alarms(diagnose_files({{"a", fm_came_up(east)}, {"b", fm_refused(later_in_utc)}})) ==
        Codes{"fm-version-mismatch"});
}

TEST_CASE("unknown order clears nothing") {
  const std::string failure = fm_refused("Apr  5 09:00:00 ash1");
  CHECK(alarms(diagnose_files({{"a", failure}, {"b", fm_came_up("2025-06-20T08:00:00Z ash1")}})) ==
        Codes{"fm-version-mismatch"});
  CHECK(alarms(diagnose_files({{"a", failure}, {"b", fm_came_up("2025-04-05T09:10:00Z ash1")}})).empty());
}

TEST_CASE("boots are ordered by their dates, whichever is pasted first") {
  const std::string bad_boot = kernel_started("Apr  2 08:00:00 ash1") + gpu_fell_off("Apr  2 09:00:00 ash1");
  const auto boot_of_fault = [](const std::string& log) {
    return finding_of(diagnose_text(log), "gpu-off-bus").events.at(0).boot;
  };
  const std::string later = kernel_started("Apr  5 08:00:00 ash1");
  const std::string earlier = kernel_started("Apr  1 08:00:00 ash1");
  CHECK(boot_of_fault(bad_boot + later) == -1);
  CHECK(boot_of_fault(later + bad_boot) == -1);
  CHECK(boot_of_fault(earlier + bad_boot) == 0);
  CHECK(boot_of_fault(bad_boot + earlier) == 0);

  // A clock that was reset does not send the latest boot into the past.
  CHECK(boot_of_fault(kernel_started("2026-04-05T08:00:00Z ash1") +
                      kernel_started("2001-01-01T00:00:00Z ash1") +
                      gpu_fell_off("2001-01-01T00:09:00Z ash1")) == 0);
}

TEST_CASE("a missing year comes from the input, or stays missing") {
  const std::string fault = gpu_fell_off("Nov 30 09:00:00 ash1");
  const std::string manifest = "topotriage-bundle\t1\nhost\tash1\ntime\t2031-09-02T04:00:00Z\nend\n";
  CHECK(first_seen_in({{"syslog", fault}}) == "unknown");
  CHECK(first_seen_in({{"syslog", fault}, {"topotriage-manifest.txt", manifest}}) == "2030-11-30T09:00:00");
  CHECK(first_seen_in({{"syslog", fault + fm_came_up("2024-01-20T00:00:00Z ash1")}}) ==
        "2023-11-30T09:00:00");
}

TEST_CASE("a fault of an earlier boot asks for no action once the GPU is well") {
  const Diagnosis diagnosis = diagnose_text(xid_line(9000, "3b", 79) + quiet_boot());
  CHECK(finding_of(diagnosis, "gpu-off-bus").is_history);
  CHECK(diagnosis.action() == Action::none);
  CHECK_FALSE(contains(finding_of(diagnosis, "gpu-off-bus").fix, "Power-cycle"));

  const std::string fault = xid_line(9000, "10", 79);
  CHECK(diagnose_text(fault + quiet_boot() + fault + quiet_boot()).action() == Action::inspect_hardware);
  CHECK(diagnose_files({{"kernel-previous-boot.txt", fault}, {"smi", sample_query("")}}).action() ==
        Action::none);
  CHECK(diagnose_files({{"kernel-previous-boot.txt", fault}}).action() == Action::power_cycle);
  CHECK(diagnose_text(quiet_boot() + xid_line(9000, "3b", 79)).action() == Action::power_cycle);
}

TEST_CASE("dated lines outside the window are left out and counted") {
  const std::string log = gpu_fell_off("Apr  2 09:00:00 ash1") + fm_refused("2026-04-04T09:00:00Z ash1");
  const Moment between = moment_of_stamp("2026-04-03T00:00:00Z");
  const Diagnosis late = diagnose_in_window(log, {.since = between});
  CHECK(alarms(late) == Codes{"fm-version-mismatch"});
  CHECK(late.window.lines_left_out == 1);
  CHECK(alarms(diagnose_in_window(log, {.until = between})) == Codes{"gpu-off-bus"});
  CHECK(alarms(diagnose_in_window(xid_line(50, "3b", 79), {.since = between})) == Codes{"gpu-off-bus"});

  const Diagnosis nothing_left = diagnose_in_window(log, {.since = moment_of_stamp("2026-05-01T00:00:00Z")});
  CHECK(nothing_left.verdict == Verdict::inconclusive);
  CHECK(nothing_left.machine.errors.empty());
}

}  // namespace topotriage
