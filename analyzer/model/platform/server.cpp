#include "analyzer/model/platform/server.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr double seconds_in_month = 30 * 24 * 3600.0;

void keep_latest_date(Moment& latest, const Moment& when) {
  if (when.local && when.has_year && (!latest.local || wall_seconds_between(latest, when) > 0.0)) {
    latest = when;
  }
}

Moment latest_date_of_host(const Facts& facts, const Timeline& timeline) {
  Moment latest;
  for (const Seen<Moment>& capture : facts.host.capture_times) {
    keep_latest_date(latest, capture.value);
  }
  if (latest.local) {
    return latest;
  }
  for (const LogEvent& event : timeline.events) {
    keep_latest_date(latest, event.last.when);
  }
  return latest;
}

// The collector asks the BMC for its time a little after it has noted its own. Both that time and those of
// the log are taken as printed, so a wrong zone is corrected too. Returns how far the BMC is ahead.
double move_to_host_clock(std::vector<BmcRecord>& records, const Facts& facts) {
  constexpr std::chrono::minutes longest_collection{3};
  constexpr std::chrono::minutes step_of_zones{30};
  if (facts.server.bmc_clocks.empty() || facts.host.capture_times.empty()) {
    return 0;
  }
  const Moment& capture = facts.host.capture_times.front().value;
  const Moment& clock = facts.server.bmc_clocks.front().value;
  auto lead = *clock.local - *capture.local;
  if (const auto rest = ((lead % step_of_zones) + step_of_zones) % step_of_zones;
      rest <= longest_collection) {
    lead -= rest;
  }
  for (BmcRecord& record : records) {
    // Redfish always names its zone, and may be another controller's.
    if (record.when.local && record.when.offset.has_value() == clock.offset.has_value()) {
      *record.when.local -= lead;
      record.when.offset = capture.offset;
    }
  }
  const double true_lead = wall_seconds_between(capture, clock).value_or(0);
  return std::abs(true_lead) > in_seconds(longest_collection) ? true_lead : 0;
}

// The logs in their own order, which is surer than their times, and then what the sensors say now.
std::vector<BmcRecord> bmc_records_in_order(const Facts& facts) {
  std::vector<BmcRecord> records = facts.server.bmc_records;
  std::ranges::stable_sort(records, {}, [](const BmcRecord& record) {
    return std::tie(record.is_reading, record.evidence.source);
  });
  return records;
}

bool is_ended_by(const BmcFault& fault, BmcEnding ending, std::string_view part) {
  const BmcTopic topic = fault.meaning->topic;
  switch (ending) {
    case BmcEnding::its_part:
      return fault.is_state() && to_lower(fault.part) == to_lower(part);
    case BmcEnding::power_redundancy:
      return topic == BmcTopic::power_redundancy;
    case BmcEnding::fan_redundancy:
      return topic == BmcTopic::fan_redundancy;
    case BmcEnding::outage:
      return topic == BmcTopic::power_unit;
    case BmcEnding::all_supplies:
      return topic >= BmcTopic::supply_input && topic <= BmcTopic::power_redundancy;
    case BmcEnding::nothing:
      break;
  }
  return false;
}

// Pairs each assertion with what ends it.
class BmcFaultFinder {
 public:
  void read(const BmcRecord& record) {
    if (const BmcEnding ending = find_bmc_ending(record); ending != BmcEnding::nothing) {
      const std::string part = part_in_bmc_record(record);
      for (BmcFault& fault : faults_) {
        // Several sensors may have one name, so a good reading does not end a bad one.
        if (!fault.ending && !fault.records.back().is_reading && is_ended_by(fault, ending, part)) {
          fault.ending = record;
        }
      }
    } else if (const std::optional<BmcMatch> match = find_bmc_meaning(record)) {
      read_fault(record, *match);
    }
  }

  std::vector<BmcFault> finish() { return std::move(faults_); }

 private:
  void read_fault(const BmcRecord& record, const BmcMatch& match) {
    const std::string part = part_in_bmc_record(record);
    const auto key = std::tuple(match.meaning, to_lower(part), match.level);
    if (!record.is_asserted) {
      if (const auto known = positions_.find(key);
          known != positions_.end() && faults_[known->second].is_state()) {
        faults_[known->second].ending = record;
      }
      return;
    }
    const auto [known, is_new] = positions_.try_emplace(key, faults_.size());
    if (is_new) {
      faults_.push_back({.meaning = match.meaning, .part = part, .level = match.level});
    }
    BmcFault& fault = faults_[known->second];
    fault.records.push_back(record);
    fault.ending = record.is_resolved ? std::optional(record) : std::nullopt;
  }

  std::vector<BmcFault> faults_;
  std::map<std::tuple<const BmcMeaning*, std::string, std::string>, size_t> positions_;
};

// A log that was sent by itself is asked about, so it takes longer to be old. So does a state that never
// ended.
void judge_age(BmcFault& fault, const Server& server, const Moment& end_of_log) {
  constexpr double half_a_year = 6 * seconds_in_month;
  constexpr int often = 3;
  const Moment& now = server.now.local ? server.now : end_of_log;
  const auto age_of = [&](const BmcRecord& record) {
    return wall_seconds_between(record.when, now).value_or(0);
  };
  const bool is_open_state = fault.is_state() && !fault.ending;
  fault.is_old =
      age_of(fault.records.back()) > (server.now.local && !is_open_state ? seconds_in_month : half_a_year);
  const auto recent = std::ranges::count_if(
      fault.records, [&](const BmcRecord& record) { return age_of(record) <= seconds_in_month; });
  fault.keeps_returning = recent >= often && !fault.records.back().is_resolved;
}

}  // namespace

bool Server::is_long_ago(const Moment& when) const {
  return sure_seconds_between(when, now) > seconds_in_month;
}

Server build_server(const Facts& facts, const Timeline& timeline) {
  Server server{.memory_counters = facts.server.memory_counters, .now = latest_date_of_host(facts, timeline)};
  std::vector<BmcRecord> records = bmc_records_in_order(facts);
  server.bmc_clock_lead = move_to_host_clock(records, facts);

  BmcFaultFinder finder;
  Moment end_of_log;
  for (const BmcRecord& record : records) {
    finder.read(record);
    end_of_log = record.when.local ? record.when : end_of_log;
    server.is_bmc_read |= record.text == bmc_reading_is_good || record.text == bmc_log_is_empty ||
                          !facts.host.manifests.empty();
  }
  server.bmc_faults = finder.finish();
  for (BmcFault& fault : server.bmc_faults) {
    judge_age(fault, server, end_of_log);
  }
  return server;
}

}  // namespace topotriage
