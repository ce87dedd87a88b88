#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/rules/core/diagnosis.h"

// The parts to inspect or replace, with what a vendor asks for. They point into their diagnosis.
namespace topotriage {

enum class PartKind { gpu, nic, cable, dimm, power_supply, nvswitch, other };

// The stable name, such as "power-supply".
std::string_view to_string(PartKind kind);

// One of the vendor's published grounds for a return.
struct ReturnCriterion {
  std::string_view rule;
  std::optional<bool> is_met;  // nothing if the input does not show it
};

struct MissingDetail {
  std::string_view field;  // as in the JSON
  std::string_view what;
  std::string command;  // empty if no command gets it
};

// What is not known is empty.
struct SuspectPart {
  PartKind kind = PartKind::other;
  const Machine* machine = nullptr;
  HostName host;
  std::string name;  // "GPU 4", "mlx5_2 port 1", "P2-DIMMF1"
  std::optional<Address> address;
  std::string model;
  std::string serial;
  std::string uuid;
  std::string part_number;
  std::string board_part_number;
  std::string firmware;
  std::string inforom;
  std::string slot;
  std::optional<int> module_id;

  std::vector<const Finding*> findings;  // in the report's order
  std::vector<ReturnCriterion> criteria;
  std::vector<MissingDetail> missing;

  // True if any is met; nothing if none is published, or if one is unknown.
  std::optional<bool> meets_criteria() const;

  Action action() const;
};

// A line that shows the part's fault.
struct PartError {
  Evidence evidence;
  Moment when;
  uint64_t count = 1;
};

// The likeliest root cause first. A part that only suffers from another's fault is left out.
std::vector<SuspectPart> suspect_parts(const Diagnosis& diagnosis);

// Each time that a log shows, the oldest first, and then the lines that have no time.
std::vector<PartError> errors_of_part(const SuspectPart& part);

}  // namespace topotriage
