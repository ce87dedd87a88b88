#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/rules/core/finding_builder.h"
#include "analyzer/rules/core/missing.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// What the checks of one code found. A check says pass, fail or skip for each subject, and says nothing of a
// subject that the machine is known not to have. A pass can make the verdict "clean", so it needs something
// that was read.
struct Verdicts {
  explicit Verdicts(const Rule& defining_entry) : definition(&defining_entry) {}

  void pass(size_t subjects = 1) { passed += subjects; }
  void skip(const Missing& reason, size_t subjects = 1);

  // Starts a finding with no message, and all else as the code's entry says. Findings with one code on the
  // same devices are joined later, so each source can report by itself.
  FindingBuilder fail(Subject subject, size_t subjects = 1) {
    return fail_as(*definition, std::move(subject), subjects);
  }

  // The same, from another entry of the code.
  FindingBuilder fail_as(const Rule& entry, Subject subject, size_t subjects = 1);

  // Something that looks alarming and is not: "16 links marked "downgraded" are at their partner's limit".
  void harmless(std::string note) { notes.push_back(std::move(note)); }

  const Rule* definition;
  const Rulebook* rulebook = nullptr;  // for the checks that a rule file names
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
  std::deque<Finding> findings;  // a builder stays valid while more are added
  std::vector<Missing> reasons;
  std::vector<std::string> notes;
};

using VerdictsByCode = std::map<Code, Verdicts>;

}  // namespace topotriage
