// The numbers of failed completions, in words.
#include <algorithm>
#include <string_view>

#include "analyzer/rules/core/incidents.h"
#include "analyzer/rules/core/log_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The card's own number for a failure is not the one that verbs gives to programs.
struct CompletionStatus {
  int verbs_status;
  int card_syndrome;
  std::string_view words;
  std::string_view reading;
};

constexpr std::string_view look_at_peer = "The other host refused the request, so look there.";

constexpr CompletionStatus completion_statuses[] = {
    {1, 0x1, "local length error", ""},
    {2, 0x2, "local QP operation error", ""},
    {4, 0x4, "local protection error", ""},
    {5, 0x5, "work request flushed", "That only follows from an earlier error, at this end or the other."},
    {8, 0x11, "local access error", ""},
    {9, 0x12, "remote invalid request error", look_at_peer},
    {10, 0x13, "remote access error", look_at_peer},
    {11, 0x14, "remote operation error", look_at_peer},
    {12, 0x15, "transport retry counter exceeded", ""},
    {13, 0x16, "RNR retry counter exceeded",
     "The receiver had no buffer ready; the network is not at fault."},
};

const CompletionStatus* find_completion_status(int CompletionStatus::* numbering, std::optional<int> number) {
  const auto* const found = std::ranges::find(completion_statuses, number.value_or(0), numbering);
  return found == std::end(completion_statuses) ? nullptr : found;
}

// The first status that is not a flush.
std::optional<int> telling_status(const Finding& finding) {
  constexpr int flushed = 5;
  std::optional<int> status;
  for (const LogEvent& event : finding.events) {
    if (event.kind == event::perftest_failed && status.value_or(flushed) == flushed) {
      status = event.code;
    }
  }
  return status;
}

}  // namespace

void check_completion_statuses(const Machine& machine, Verdicts& out) {
  // "Completion with error" and a flush only announce or echo the status that another finding has.
  const bool has_other_status = std::ranges::any_of(machine.timeline.events, [](const LogEvent& event) {
    return event.rule->code == code::rdma_retry_exceeded || event.rule->code == code::job_peer_lost;
  });
  withdraw_log_findings(out, [&](const Finding& finding) {
    return has_other_status && (finding.event == event::rdma_status_unknown ||
                                (finding.event == event::perftest_failed && telling_status(finding) == 5));
  });
  for (Finding& finding : out.findings) {
    const CompletionStatus* status =
        find_completion_status(&CompletionStatus::verbs_status, telling_status(finding));
    if (finding.event == event::perftest_failed && status != nullptr) {
      reword(finding).say("A request of perftest failed: {} (status {}).{}{}", status->words,
                          status->verbs_status, status->reading.empty() ? "" : " ", status->reading);
    }
  }
}

void check_queue_syndromes(const Machine& /*machine*/, Verdicts& out) {
  for (Finding& finding : out.findings) {
    for (const LogEvent& event : finding.events) {
      const CompletionStatus* status = find_completion_status(
          &CompletionStatus::card_syndrome, parse_hex<int>(logged_detail(event, "syndrome")));
      if (finding.event == event::nic_ethernet_queue_failed && status != nullptr) {
        FindingBuilder(finding).say("The card reported: {} (syndrome {:#x}).", status->words,
                                    status->card_syndrome);
        break;
      }
    }
  }
}

}  // namespace topotriage
