#pragma once

#include <string>
#include <string_view>

#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tools/generator/generate.h"

// For the tests of what is drawn and printed.
namespace topotriage {

// One GPU and one NIC below a switch, with a drive beside them: quick to generate and to diagnose.
inline constexpr std::string_view small_machine = R"(host node1
iommu off
root 0000:10 numa=0
  01.0 intel-root
    pex890
      pex890 slot=3
        cx7 pfs=2
      pex890 slot=4
        rtx-pro-6000
      pex890
        nvme
)";

inline Diagnosis diagnose_small_machine(std::string_view changes = {}) {
  return diagnose_files(
      generator::generate(fmt::format("{}{}\n", small_machine, changes), generator::Form::text));
}

// The first line that holds `part`; empty if there is none.
inline std::string line_with(std::string_view text, std::string_view part) {
  for (const std::string_view line : split(text, '\n')) {
    if (contains(line, part)) {
      return std::string(line);
    }
  }
  return "";
}

}  // namespace topotriage
