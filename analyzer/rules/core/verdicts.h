#pragma once

#include <string>
#include <vector>

#include "analyzer/rules/core/finding.h"
#include "analyzer/rules/core/missing.h"

namespace topotriage {

// What one rule found. A check says pass, fail or skip for each subject, and says nothing of a subject that
// the machine is known not to have. A pass can make the verdict "clean", so it needs something that was read.
struct Verdicts {
  void pass(size_t subjects = 1) { passed += subjects; }
  void skip(const Missing& reason, size_t subjects = 1);

  // Findings with one code on the same devices are joined later, so each source can report by itself.
  void fail(Finding finding, size_t subjects = 1);

  // Something that looks alarming and is not: "16 links marked "downgraded" are at their partner's limit".
  void harmless(std::string note) { notes.push_back(std::move(note)); }

  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
  std::vector<Finding> findings;
  std::vector<Missing> reasons;
  std::vector<std::string> notes;
};

}  // namespace topotriage
