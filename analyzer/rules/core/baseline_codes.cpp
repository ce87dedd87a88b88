// These codes have no check of their own: analyzer/compare/baseline.cpp supplies their verdicts.
#include "analyzer/rules/core/catalogue.h"

namespace topotriage {

void define_baseline_rules(Catalogue& all) {
  all.define(
      {.code = "device-missing",
       .area = "Topology",
       .severity = Severity::error,
       .meaning = "The machine given with --baseline has a NIC, a drive or a branch that this one lacks.",
       .fix = "Power-cycle the node. If the device stays away, reseat it and check its riser and cables."});
  all.define({.code = "baseline-differs",
              .area = "Topology",
              .severity = Severity::info,
              .meaning = "Versions or settings differ from those of the machine given with --baseline.",
              .fix = "List them all with `topotriage diff`."});
}

}  // namespace topotriage
