#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"

namespace topotriage {

using Check = void (*)(const Machine& machine, Verdicts& out);

// A finding code, with the words that `explain` and the manual show.
struct Rule {
  std::string_view code;
  std::string_view area;  // Topology, PCIe, GPU, Driver, NVLink, Fabric, Fabric Manager, IMEX or NIC
  Severity severity = Severity::error;
  std::string_view meaning;
  std::string_view fix;
  std::vector<Check> checks;
};

class Catalogue {
 public:
  // Each code is defined once, beside its main check.
  void define(Rule rule);

  // Another source of evidence for a code that is defined elsewhere.
  void add_check(std::string_view code, Check check);

  const Rule* find(std::string_view code) const;
  const std::map<std::string_view, Rule>& rules() const { return rules_; }

 private:
  std::map<std::string_view, Rule> rules_;
};

// Every rule.
const Catalogue& catalogue();

}  // namespace topotriage
