#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "parsers/facts/cluster_facts.h"
#include "parsers/facts/gpu_facts.h"
#include "parsers/facts/host_facts.h"
#include "parsers/facts/input_error.h"
#include "parsers/facts/job_facts.h"
#include "parsers/facts/kernel_facts.h"
#include "parsers/facts/limits.h"
#include "parsers/facts/line_numbers.h"
#include "parsers/facts/log_event.h"
#include "parsers/facts/pci_facts.h"
#include "parsers/facts/port_facts.h"
#include "parsers/facts/probe_facts.h"
#include "parsers/facts/server_facts.h"
#include "parsers/facts/service_facts.h"
#include "parsers/facts/software_facts.h"

namespace topotriage {

class Rulebook;

// A file that was looked at. One with no format was passed over.
struct Source {
  std::string name;
  std::set<std::string> formats;
  uint64_t lines = 0;
  std::string why_passed_over;  // empty if it was searched and held nothing known
  bool is_suspect = false;      // it came out of an archive that is corrupt somewhere
  LineNumbers line_numbers;
};

// The line that a reader should open. It is not `evidence.line` if the text came out of HTML or JSON.
std::optional<uint64_t> line_in_file(const Evidence& evidence, const std::vector<Source>& sources);

struct PrefixedFacts;

// All that the inputs say, unmerged and in order of arrival.
struct Facts {
  HostFacts host;
  ServerFacts server;
  PciFacts pci;
  GpuFacts gpu;
  ServiceFacts services;
  SoftwareFacts software;
  ClusterFacts cluster;
  PortFacts ports;
  ProbeFacts probes;
  std::map<HostName, LogFacts> logs;  // by the name in the lines' prefix; "" for lines that have none

  std::vector<PrefixedFacts> prefixed;  // from files that hold the output of several hosts
  std::vector<JobLog> jobs;             // one for each file; they are of no one host

  std::vector<Source> sources;
  std::vector<InputError> errors;
  Limits limits;
  const Rulebook* rulebook = nullptr;  // to read logs by; the built-in one if null
  TimeWindow window;

  // Keeps one of each error, and only the first few of one type for one source.
  void add_error(InputError error);

  // False, with a typed error, when a list of `size` records may not grow.
  bool has_room_for_record(size_t size, const std::string& source);

  bool anything_recognized() const;
};

// What one file shows under one prefix of pdsh or clush, one dshbak banner, or one host's shell prompts.
struct PrefixedFacts {
  std::string source;
  std::string hosts;  // a banner names all that gave the same output: "node[1-3]"
  bool is_prompt = false;
  Facts facts;

  std::vector<HostName> each_host() const;
};

// The logs under every name, together.
LogFacts all_logs(const Facts& facts);

}  // namespace topotriage
