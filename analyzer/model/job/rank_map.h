#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/model/job/job_hosts.h"
#include "parsers/facts/job_facts.h"

namespace topotriage {

// Says where each rank and task of a job ran, from all its files. What two files contradict stays unknown.
class RankMap {
 public:
  RankMap(const std::vector<JobLog>& logs, const std::map<std::string, HostName>& hosts_of_files);

  // The one name of a host or an address.
  const HostName& host_named(const std::string& name);

  // Fills in the host and the rank of a line of this file, where they follow from the rest.
  void complete(Printer& printer, const std::string& source, bool is_from_launcher);

  std::optional<int> ranks() const { return ranks_; }
  const std::map<int, RankPlace>& places() const { return places_; }
  const std::map<int, HostName>& task_hosts() const { return task_hosts_; }

 private:
  void learn_names(const std::vector<JobLog>& logs);
  void place_by_communicator(const std::vector<JobLog>& logs);
  void place_by_files(const std::vector<JobLog>& logs, const std::map<std::string, HostName>& hosts_of_files);
  void place_by_labels(const std::vector<JobLog>& logs);
  void place(int rank, const HostName& host);

  JobHostNames names_;
  std::unordered_map<std::string, HostName> resolved_;
  std::optional<int> ranks_;
  std::map<int, RankPlace> places_;
  std::map<int, HostName> task_hosts_;
  std::map<std::string, HostName> file_hosts_;  // by stem, which a job's output and error files share
};

}  // namespace topotriage
