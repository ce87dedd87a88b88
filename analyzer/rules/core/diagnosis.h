#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/labels.h"
#include "analyzer/model/machine.h"
#include "analyzer/rules/core/job_summary.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

enum class Verdict { clean, inconclusive, warning, fault };

std::string_view to_string(Verdict verdict);
std::optional<Verdict> parse_verdict(std::string_view name);

// Whether a machine with this verdict has a finding of that severity or more; never, if there is no severity.
bool reaches(Verdict verdict, std::optional<Severity> severity);

// A site's own view of findings: --ignore, --severity and --action.
struct Policy {
  struct Ignore {
    std::string code;
    std::optional<Address> device;
  };

  std::vector<Ignore> ignores;
  std::map<std::string, Severity> severities;
  std::map<std::string, Action> actions;
};

struct CheckTally {
  Code code;
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
  size_t ignored = 0;
  std::vector<Missing> reasons;

  // What the input lacks for the skipped subjects, in words.
  std::string lacking() const;
};

// What a report asks of the customer.
struct Questions {
  std::vector<Missing> commands;  // the most useful first; none where the cause is certain
  bool offers_collector = false;
  std::vector<std::string> unchecked;  // what the input lacks, of the hardware that it shows
};

// The value that every renderer takes.
struct Diagnosis {
  // With several hosts, that of the first finding, but with the sources and errors of the whole input.
  Machine machine;
  Verdict verdict = Verdict::inconclusive;
  std::vector<Finding> findings;  // the likeliest root cause first
  std::vector<Finding> ignored;
  std::vector<CheckTally> checks;  // by code
  std::vector<std::string> harmless;
  std::vector<std::string> unchecked;                   // what the input lacks
  std::vector<std::string> requests;                    // the fewest commands that would supply it
  std::vector<std::string> requests_without_collector;  // when `requests` is the collector
  Questions questions;                                  // the part of those that could change the answer
  Labels labels;
  TimeWindow window;
  std::optional<JobSummary> job;

  // Each host by itself, in order of name, if the input shows several. The lists above then hold all theirs.
  std::vector<Diagnosis> hosts;

  // `hosts`, or this if there is only one.
  std::span<const Diagnosis> each_host() const {
    return hosts.empty() ? std::span(this, 1) : std::span(hosts);
  }

  // The finding's host by itself; this, if the finding is of no one host.
  const Diagnosis& host_of(const Finding& finding) const;

  // The most drastic among the warnings and errors.
  Action action() const;

  // Whether a log has serious lines that no rule knows, which deny the all-clear.
  bool has_unexplained_errors() const;

  // All that followed from the finding at this position, directly or not.
  std::vector<const Finding*> consequences_of(size_t position) const;
};

// Gives the finding the site's severity and action. False if the site ignores it.
bool apply_policy(const Policy& policy, const Machine& machine, Finding& finding);

// By its findings, checks and errors.
Verdict verdict_of(const Diagnosis& diagnosis);

// Runs every check. `compared` is what a comparison with a baseline found. The rulebook must outlive the
// result.
Diagnosis diagnose(Machine machine, const Rulebook& rulebook, const Policy& policy = {},
                   VerdictsByCode compared = {});

}  // namespace topotriage
