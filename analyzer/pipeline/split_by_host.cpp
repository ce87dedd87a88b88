#include "analyzer/pipeline/split_by_host.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/pipeline/cluster_hosts.h"
#include "analyzer/pipeline/host_map.h"
#include "parsers/facts/fact_lists.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

// The lines between the boots of a central log name no host, and make none.
bool shows_nothing(Facts& facts) {
  bool is_empty = facts.errors.empty() && std::ranges::all_of(facts.logs, [](const auto& logs) {
                    return logs.second.events.empty();
                  });
  for_each_fact_list([&](auto list_in) { is_empty = is_empty && list_in(facts).empty(); });
  return is_empty;
}

class HostSplitter {
 public:
  explicit HostSplitter(Facts facts) : all_(std::move(facts)), map_(all_) {}

  std::map<HostName, Facts> split() {
    deal_lists(all_, [&](const Evidence& place) { return host_of_line(place); });
    for (auto& [name, logs] : all_.logs) {
      deal_logs(name, logs);
    }
    for (const PrefixedFacts& part : all_.prefixed) {
      for (const HostName& name : part.each_host()) {
        add_prefixed(part, map_.names().resolve(name));
      }
    }
    if (hosts_.size() > 1 && hosts_.contains("") && shows_nothing(hosts_[""])) {
      hosts_.erase("");
    }
    if (hosts_.empty()) {
      facts_for("", "");
    }
    deal_sources();
    deal_errors();
    return std::move(hosts_);
  }

 private:
  Facts& facts_for(const HostName& host, const std::string& source) {
    hosts_by_source_[source].insert(host);
    const auto [entry, is_new] = hosts_.try_emplace(host);
    if (is_new) {
      entry->second.limits = all_.limits;
      entry->second.rulebook = all_.rulebook;
    }
    return entry->second;
  }

  template <typename HostOf>
  void deal_lists(Facts& facts, HostOf host_of) {
    for_each_fact_list([&](auto list_in) {
      for (auto& item : list_in(facts)) {
        const Evidence place = place_of_fact(item);
        list_in(facts_for(host_of(place), place.source)).push_back(std::move(item));
      }
    });
  }

  // Facts that are not events come from logs too, such as the release of a kernel.
  HostName host_of_line(const Evidence& place) const {
    const LogLine line = split_log_prefix(place.text);
    return map_.host_of_logged(line.when.local ? line.host : "", place.source);
  }

  void deal_logs(const HostName& name, LogFacts& logs) {
    Facts claims{.host = std::move(logs.host)};
    deal_lists(claims, [&](const Evidence& place) { return map_.host_of_logged(name, place.source); });
    const auto logs_for = [&](const std::string& source) -> LogFacts& {
      return facts_for(map_.host_of_logged(name, source), source).logs[name];
    };
    for (const std::string& source : logs.shared_files) {
      logs_for(source).shared_files.insert(source);
    }
    for (LogEvent& event : logs.events) {
      const std::string& source = event.first.evidence.source;
      // A job's output is about its own hosts, on whichever machine it was found.
      const bool is_of_job = event.first.rank && !names_no_host(name);
      LogFacts& into =
          is_of_job ? facts_for(map_.names().resolve(name), source).logs[name] : logs_for(source);
      into.events.push_back(std::move(event));
    }
    for (LogStretch& stretch : logs.stretches) {
      LogFacts& into = logs_for(stretch.first.evidence.source);
      into.stretches.push_back(std::move(stretch));
    }
    for (auto& [source, devices] : logs.devices) {
      logs_for(source).devices[source].merge(devices);
    }
  }

  // pdsh ran its command on the host that it names, but at a prompt people also read other hosts' logs.
  void add_prefixed(const PrefixedFacts& part, const HostName& host) {
    Facts facts = part.facts;
    if (part.is_prompt || facts.logs.size() > most_aliases) {
      for (auto& [name, logs] : std::exchange(facts.logs, {})) {
        const HostName logger = names_no_host(name) ? host : map_.names().resolve(name);
        Facts logged{.host = std::exchange(logs.host, {})};
        logged.logs[name] = std::move(logs);
        append_facts(facts_for(logger, part.source), std::move(logged));
      }
    }
    append_facts(facts_for(host, part.source), std::move(facts));
  }

  std::vector<Facts*> hosts_touched_by(const std::string& source) {
    std::set<HostName> names = {hosts_.size() == 1 ? hosts_.begin()->first : map_.host_of(source)};
    if (const auto known = hosts_by_source_.find(source); known != hosts_by_source_.end()) {
      names.insert(known->second.begin(), known->second.end());
    }
    std::vector<Facts*> touched;
    for (const HostName& name : names) {
      if (const auto host = hosts_.find(name); host != hosts_.end()) {
        touched.push_back(&host->second);
      }
    }
    return touched;
  }

  void deal_sources() {
    for (const Source& source : all_.sources) {
      for (Facts* facts : hosts_touched_by(source.name)) {
        facts->sources.push_back(source);
      }
    }
  }

  // What a damaged archive lost may have been any host's.
  void deal_errors() {
    for (const InputError& error : all_.errors) {
      const std::vector<Facts*> touched = hosts_touched_by(error.source);
      for (Facts* facts : touched) {
        facts->errors.push_back(error);
      }
      if (touched.empty() && error.type != ErrorType::input_unrecognized) {
        for (auto& [name, facts] : hosts_) {
          facts.errors.push_back(error);
        }
      }
    }
  }

  Facts all_;
  HostMap map_;
  std::map<HostName, Facts> hosts_;
  std::map<std::string, std::set<HostName>> hosts_by_source_;
};

}  // namespace

std::map<HostName, Facts> split_by_host(Facts facts) {
  give_cluster_facts_to_nodes(facts);
  return HostSplitter(std::move(facts)).split();
}

}  // namespace topotriage
