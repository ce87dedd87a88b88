#include "parsers/facts/fact_lists.h"

#include <algorithm>
#include <iterator>

namespace topotriage {

namespace {

void move_lists(Facts& from, Facts& to) {
  for_each_fact_list(
      [&](auto list_in) { std::ranges::move(list_in(from), std::back_inserter(list_in(to))); });
}

}  // namespace

void append_facts(Facts& facts, Facts more) {
  move_lists(more, facts);
  facts.pci.function_count += more.pci.function_count;
  for (auto& [name, logs] : more.logs) {
    append_logs(facts.logs[name], std::move(logs));
  }
  for (InputError& error : more.errors) {
    facts.add_error(std::move(error));
  }
}

void append_logs(LogFacts& logs, LogFacts more) {
  std::ranges::move(more.events, std::back_inserter(logs.events));
  std::ranges::move(more.stretches, std::back_inserter(logs.stretches));
  logs.shared_files.merge(more.shared_files);
  logs.entries_read.merge(more.entries_read);
  Facts claims{.host = std::move(logs.host)};
  Facts more_claims{.host = std::move(more.host)};
  move_lists(more_claims, claims);
  logs.host = std::move(claims.host);
  for (auto& [source, devices] : more.devices) {
    logs.devices[source].merge(devices);
  }
}

}  // namespace topotriage
