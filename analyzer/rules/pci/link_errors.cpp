// AER counters and status bits. Either end may record an error that the other caused, so a link is one
// subject.
#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/pci/pci_wording.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using CounterField = BoxedFact<AerCounters> PciFunction::*;

struct LinkCount {
  uint64_t total = 0;
  std::map<std::string, uint64_t> by_name;
  std::vector<Evidence> evidence;
  bool is_known = true;  // at every end that has AER
  bool has_counters = false;

  // " (BadTLP 12, RxErr 4812)"
  std::string in_words() const {
    std::vector<std::string> kinds;
    kinds.reserve(by_name.size());
    for (const auto& [name, count] : by_name) {
      kinds.push_back(fmt::format("{} {}", name, count));
    }
    return kinds.empty() ? "" : fmt::format(" ({})", fmt::join(kinds, ", "));
  }
};

// Asking a device for a function or a register that it lacks counts as an error, and tools do so all day.
bool is_left_by_probing(std::string_view name) {
  return name == "NonFatalErr" || name == "Advisory Non-Fatal" || name == "UnsupReq" ||
         name == "Unsupported Request";
}

LinkCount count_link_errors(const DataLink& link, CounterField field) {
  LinkCount count;
  for (const PciDevice* end : link.ends()) {
    const BoxedFact<AerCounters>& counters = end->*field;
    if (!counters) {
      count.is_known = count.is_known && end->aer && !end->aer->value.is_present;
      continue;
    }
    count.has_counters = true;
    uint64_t total = counters->value.total;
    for (const auto& [name, number] : counters->value.by_name) {
      if (is_left_by_probing(name)) {
        total -= std::min(total, number);
      } else {
        count.by_name[name] += number;
      }
    }
    if (total > 0) {
      count.total += total;
      count.evidence.push_back(counters->evidence);
    }
  }
  return count;
}

void settle_quiet_link(bool is_known, bool has_counters, Verdicts& out) {
  if (!is_known) {
    out.skip(missing::aer_counters);
  } else if (has_counters) {
    out.pass();
  }
}

using StatusField = uint32_t AerStatus::*;

uint32_t latched_bits(const DataLink& link, StatusField field) {
  uint32_t bits = 0;
  for (const PciDevice* end : link.ends()) {
    bits |= end->aer ? end->aer->value.*field : 0;
  }
  return bits;
}

// Training and resets latch bits on every link alike. Only a link that stands alone among four or more tells.
const DataLink* lone_link_with_bits(const SiblingLinks& siblings, StatusField field) {
  constexpr size_t fewest_clean_siblings = 3;
  const DataLink* marked = nullptr;
  size_t clean = 0;
  for (const DataLink& link : siblings) {
    if (latched_bits(link, field) == 0) {
      clean += link.device->aer ? 1 : 0;
    } else if (marked == nullptr) {
      marked = &link;
    } else {
      return nullptr;
    }
  }
  return clean >= fewest_clean_siblings ? marked : nullptr;
}

void report_latched_bits(const Machine& machine, const DataLink& link, StatusField field, Verdicts& out) {
  const bool is_corrected = field == &AerStatus::correctable;
  const std::vector<std::string> names = names_of_set_bits(
      latched_bits(link, field), is_corrected ? correctable_error_names() : uncorrectable_error_names());
  const FindingBuilder finding =
      out.fail(ends_to_blame(link))
          .say(
              "{} has {} errors on record ({}), and none of its siblings has. The status bits give no count.",
              link_subject(machine, link), is_corrected ? "corrected" : "uncorrected",
              fmt::join(names, ", "));
  for (const PciDevice* end : link.ends()) {
    if (end->aer && end->aer->value.*field != 0) {
      finding.cite(end->aer->evidence);
    }
  }
  // One kind of corrected error may be one event since boot.
  finding.rate(is_corrected && names.size() == 1 ? Severity::info : Severity::warning);
}

// The specification allows a few errors, and a long uptime adds them up on every link alike.
bool is_too_many_corrected(uint64_t total, uint64_t usual) {
  constexpr uint64_t fewest = 100;
  constexpr uint64_t times_usual = 10;
  constexpr uint64_t too_many_anywhere = 100'000;
  return total >= too_many_anywhere || (total >= fewest && total / times_usual >= usual);
}

uint64_t usual_count(const std::vector<LinkCount>& counts) {
  std::vector<uint64_t> totals;
  totals.reserve(counts.size());
  for (const LinkCount& count : counts) {
    totals.push_back(count.total);
  }
  std::ranges::sort(totals);
  return totals.size() < 2 ? 0 : totals[(totals.size() - 1) / 2];
}

void judge_corrected_errors(const Machine& machine, const SiblingLinks& siblings, Verdicts& out) {
  std::vector<LinkCount> counts;
  for (const DataLink& link : siblings) {
    counts.push_back(count_link_errors(link, &PciFunction::corrected_errors));
  }
  const uint64_t usual = usual_count(counts);
  const DataLink* marked = lone_link_with_bits(siblings, &AerStatus::correctable);
  for (size_t i = 0; i < siblings.size(); ++i) {
    const DataLink& link = siblings[i];
    const LinkCount& count = counts[i];
    if (is_too_many_corrected(count.total, usual)) {
      const std::string comparison =
          siblings.size() > 1 ? fmt::format("; a typical sibling has {}", usual) : "";
      out.fail(ends_to_blame(link))
          .say("{} has had {} corrected errors since boot{}{}.", link_subject(machine, link), count.total,
               count.in_words(), comparison)
          .cite(count.evidence);
    } else if (&link == marked) {
      report_latched_bits(machine, link, &AerStatus::correctable, out);
    } else {
      settle_quiet_link(count.is_known, count.has_counters, out);
    }
  }
}

}  // namespace

void check_corrected_errors(const Machine& machine, Verdicts& out) {
  size_t latched_alike = 0;
  for (const SiblingLinks& siblings : links_to_judge(machine, out)) {
    judge_corrected_errors(machine, siblings, out);
    const auto has_bits = [](const DataLink& link) {
      return latched_bits(link, &AerStatus::correctable) != 0;
    };
    latched_alike += siblings.size() > 1 && std::ranges::all_of(siblings, has_bits) ? siblings.size() : 0;
  }
  if (latched_alike > 0) {
    out.harmless(
        fmt::format("{} links have corrected-error bits latched, like all their siblings", latched_alike));
  }
}

void check_uncorrected_errors(const Machine& machine, Verdicts& out) {
  for (const SiblingLinks& siblings : links_to_judge(machine, out)) {
    const DataLink* marked = lone_link_with_bits(siblings, &AerStatus::uncorrectable);
    for (const DataLink& link : siblings) {
      const LinkCount fatal = count_link_errors(link, &PciFunction::fatal_errors);
      const LinkCount nonfatal = count_link_errors(link, &PciFunction::nonfatal_errors);
      if (const LinkCount& worst = fatal.total > 0 ? fatal : nonfatal; worst.total > 0) {
        out.fail(ends_to_blame(link))
            .say("{} has had {} since boot{}.", link_subject(machine, link),
                 count_of(worst.total, fatal.total > 0 ? "fatal error" : "uncorrected error"),
                 worst.in_words())
            .cite(worst.evidence);
      } else if (&link == marked) {
        report_latched_bits(machine, link, &AerStatus::uncorrectable, out);
      } else {
        settle_quiet_link(fatal.is_known && nonfatal.is_known, fatal.has_counters, out);
      }
    }
  }
}

}  // namespace topotriage
