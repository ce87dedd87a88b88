#include "parsers/facts/facts.h"

#include <algorithm>

#include "parsers/facts/fact_lists.h"
#include "parsers/facts/hostlist.h"

namespace topotriage {

std::optional<uint64_t> line_in_file(const Evidence& evidence, const std::vector<Source>& sources) {
  const auto source = std::ranges::find_if(sources, [&](const Source& candidate) {
    return !candidate.line_numbers.is_unchanged() && candidate.name == evidence.source;
  });
  return evidence.line && source != sources.end() ? source->line_numbers.in_file(*evidence.line)
                                                  : evidence.line;
}

void Facts::add_error(InputError error) {
  constexpr int most_of_one_kind = 20;
  constexpr size_t most_in_all = 1000;
  int of_this_kind = 0;
  for (const InputError& known : errors) {
    if (known == error) {
      return;
    }
    if (known.type == error.type && known.source == error.source) {
      ++of_this_kind;
    }
  }
  if (of_this_kind < most_of_one_kind && errors.size() < most_in_all) {
    errors.push_back(std::move(error));
  }
}

bool Facts::has_room_for_record(size_t size, const std::string& source) {
  if (size < limits.records.value) {
    return true;
  }
  add_error(limits.records.exceeded_in(source));
  return false;
}

bool Facts::anything_recognized() const {
  return std::ranges::any_of(sources, [](const Source& source) { return !source.formats.empty(); });
}

std::vector<HostName> PrefixedFacts::each_host() const {
  return expand_hostlist(hosts, facts.limits.hosts.value).value_or(std::vector<HostName>{hosts});
}

LogFacts all_logs(const Facts& facts) {
  LogFacts all;
  for (const auto& [name, logs] : facts.logs) {
    append_logs(all, logs);
  }
  for (const JobLog& job : facts.jobs) {
    for (const JobEvent& event : job.events) {
      if (!event.tier) {  // a machine's fault, which only passes through the job's log
        all.events.push_back(event.lines);
      }
    }
  }
  return all;
}

}  // namespace topotriage
