#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// What a warning or an error puts on a part.
struct Mark {
  Severity severity = Severity::error;
  bool is_consequence = false;
  size_t number = 0;  // of its root cause; the report's first is 1
  std::string text;   // "gpu-off-bus", "Xid 45"
  bool is_on_link = false;

  bool operator==(const Mark&) const = default;

  // "✕ 1". The sign tells what the colour does, for those who cannot see it.
  std::string badge() const;
};

inline constexpr std::string_view consequence_sign = "↳";

std::string_view sign_of(Severity severity);

// One for each finding, info included.
std::vector<Mark> marks_of_findings(const Diagnosis& diagnosis);

struct DeviceFindings {
  std::set<size_t> positions;  // of all that name the device
  std::vector<Mark> marks;     // of those that blame it
};

std::map<Address, DeviceFindings> findings_by_device(const Diagnosis& diagnosis);

}  // namespace topotriage
