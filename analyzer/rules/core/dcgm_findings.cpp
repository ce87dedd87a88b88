#include "analyzer/rules/core/dcgm_findings.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/rules/core/advice.h"
#include "analyzer/rules/core/entry_words.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// The messages that one wording fits. Each has an event, which holds its captures for the placeholders.
struct DcgmTopic {
  const Rule* entry = nullptr;
  std::vector<const DcgmMessage*> messages;
  std::vector<LogEvent> events;
};

std::string text_for_patterns(const DcgmMessage& message) {
  return message.error_id ? fmt::format("error_id={}; {}", *message.error_id, message.text) : message.text;
}

// DCGM's own sentence, without the advice that it adds to every error.
std::string gist_of_message(const DcgmMessage& message) {
  constexpr size_t longest = 200;
  std::string_view text = message.text;
  for (const std::string_view advice : {"Check DCGM and system logs", "Verify that", "Run a field diag"}) {
    text = before(text, advice);
  }
  text = trim(text);
  text.remove_suffix(text.ends_with('.') ? 1 : 0);
  return text.size() > longest ? fmt::format("{}...", text.substr(0, text.rfind(' ', longest)))
                               : std::string(text);
}

std::vector<Gpu> gpus_of_messages(const std::vector<const DcgmMessage*>& messages) {
  std::set<std::pair<std::optional<int>, std::optional<Address>>> named;
  for (const DcgmMessage* message : messages) {
    if (message->gpu || message->address) {
      named.emplace(message->gpu, message->address);
    }
  }
  std::vector<Gpu> gpus;
  gpus.reserve(named.size());
  for (const auto& [index, address] : named) {
    gpus.push_back({.index = index, .address = address});
  }
  return gpus;
}

void blame_gpus_of_messages(const Machine& machine, const std::vector<const DcgmMessage*>& messages,
                            Finding& finding) {
  std::vector<Gpu> gpus = gpus_of_messages(messages);
  // A fault of the software shows on a GPU, but puts no blame on the card.
  if (finding.blames == Blames::software) {
    std::ranges::for_each(gpus, [](Gpu& gpu) { gpu.address.reset(); });
  }
  std::vector<const Gpu*> blamed;
  blamed.reserve(gpus.size());
  for (const Gpu& gpu : gpus) {
    blamed.push_back(&gpu);
  }
  blame_gpus(finding, blamed);
  if (finding.action == Action::reset_gpu && finding.commands.empty() && !finding.is_history) {
    finding.commands = gpu_reset_commands(machine, ids_of_gpus(blamed));
  }
}

// The name of a test is not the cause, but it is what the customer asks about.
void name_failed_tests(const DcgmTopic& topic, const FindingBuilder& finding) {
  std::set<std::string> tests;
  for (const DcgmMessage* message : topic.messages) {
    if (message->tool == DcgmTool::diag && message->has_failed && !message->test.empty()) {
      tests.insert(fmt::format("\"{}\"", message->test));
    }
  }
  if (!tests.empty() && !contains(topic.entry->message, "{test")) {
    finding.say("The {} {}.", tests.size() == 1 ? "test that failed is" : "tests that failed are",
                list_in_words({tests.begin(), tests.end()}));
  }
}

void report_dcgm_topic(const Machine& machine, const DcgmTopic& topic, bool is_over, Verdicts& out) {
  const FindingBuilder builder = out.fail_as(*topic.entry, Subject::host(), topic.messages.size());
  Finding& finding = builder.finding();
  LogEvents events;
  for (const LogEvent& event : topic.events) {
    events.push_back(&event);
    builder.cite(event.first.evidence);
  }
  word_from_entry(*topic.entry, events, finding);
  if (finding.message.empty()) {
    finding.message = out.definition->meaning;
  }
  name_failed_tests(topic, builder);
  finding.first_seen = topic.messages.front()->first;
  finding.last_seen = topic.messages.back()->last;
  // No restart mends a part that is due for a return.
  if (is_over && finding.action != Action::replace) {
    builder.say("That was before the driver was last loaded.")
        .rate(Severity::info)
        .advise(Action::none, "Nothing, unless it comes back.");
    finding.is_history = true;
  }
  blame_gpus_of_messages(machine, topic.messages, finding);
}

// The checks of Xids have made the finding, and take it for a kernel's line.
void note_xids_from_dcgm(const Machine& machine, Finding& finding) {
  std::vector<const DcgmMessage*> messages;
  for (const DcgmMessage& message : machine.dcgm.messages) {
    const auto is_its_event = [&](const LogEvent& event) { return event.first.evidence == message.evidence; };
    if (message.xid && std::ranges::any_of(finding.events, is_its_event)) {
      messages.push_back(&message);
    }
  }
  if (messages.empty()) {
    return;
  }
  if (finding.devices.empty()) {
    blame_gpus_of_messages(machine, messages, finding);
  }
  FindingBuilder(finding).say(
      "{}",
      messages.front()->tool == DcgmTool::exporter
          ? "This is from dcgm-exporter, which keeps a GPU's last Xid even after a recovery. The kernel "
            "log shows when it was, and what came before it."
          : "This is from DCGM. The kernel log has the Xid's whole line, and what came before it.");
}

// Xid 45 follows any other, and takes its place in the metric.
void doubt_clean_up_xids(const Machine& machine, Verdicts& unexplained) {
  constexpr int clean_up = 45;
  std::vector<Evidence> lines;
  for (const DcgmMessage& message : machine.dcgm.messages) {
    if (message.xid == clean_up && message.tool == DcgmTool::exporter) {
      lines.push_back(message.evidence);
    }
  }
  if (!lines.empty() && machine.timeline.kernel_logs.empty()) {
    unexplained.fail(Subject::host())
        .say("Xid 45 follows a killed job, but also any graver Xid, which the metric would then hide.")
        .cite(lines)
        .advise(Action::collect_more, "Send the kernel log of this boot.")
        .run(missing::kernel_log.command);
  }
}

}  // namespace

std::vector<DcgmMatch> match_dcgm_text(std::string_view text, const Rulebook& rulebook) {
  std::string squeezed(text);
  std::erase_if(squeezed, is_space);
  std::vector<DcgmMatch> matches;
  std::set<std::string_view> overridden;
  std::vector<Capture> captures;
  for (const Rule& entry : rulebook.entries()) {
    if (entry.log == LogKind::dcgm && rulebook.pattern_of(entry).find_named(squeezed, captures)) {
      matches.push_back({&entry});
      for (const Capture& capture : captures) {
        matches.back().captures.emplace(capture.name, capture.value);
      }
      overridden.insert(entry.overrides.begin(), entry.overrides.end());
    }
  }
  std::erase_if(matches, [&](const DcgmMatch& match) {
    return overridden.contains(match.entry->event.name) || overridden.contains(match.entry->code.name);
  });
  std::ranges::stable_sort(matches, {}, [](const DcgmMatch& match) {
    return std::pair(match.entry->fallback, match.entry->gravity);
  });
  if (!matches.empty()) {
    matches.erase(std::find_if(matches.begin() + 1, matches.end(),
                               [](const DcgmMatch& match) { return match.entry->fallback; }),
                  matches.end());
  }
  return matches;
}

void add_dcgm_findings(const Machine& machine, const Rulebook& rulebook, VerdictsByCode& all) {
  if (!machine.dcgm.messages.empty()) {
    for (auto& [code, verdicts] : all) {
      for (Finding& finding : verdicts.findings) {
        note_xids_from_dcgm(machine, finding);
      }
    }
  }
  doubt_clean_up_xids(machine, all.at(code::unexplained_error));

  std::map<std::pair<size_t, bool>, DcgmTopic> topics;  // by wording, and by whether it is over
  for (const DcgmMessage& message : machine.dcgm.messages) {
    if (message.xid) {
      continue;
    }
    for (DcgmMatch& match : match_dcgm_text(text_for_patterns(message), rulebook)) {
      const Rule& entry = *match.entry;
      if (!entry.harmless.empty()) {
        all.at(code::dcgm_test_failed).harmless(std::string(entry.harmless));
      } else if (!entry.code.empty() && (message.is_complaint || entry.severity == Severity::info)) {
        match.captures.insert({{"test", message.test}, {"text", gist_of_message(message)}});
        DcgmTopic& topic = topics[{entry.wording, is_before_driver_load(message, machine.timeline)}];
        topic.entry = &entry;
        topic.messages.push_back(&message);
        topic.events.push_back(
            {.count = 1, .first = {.evidence = message.evidence}, .details = std::move(match.captures)});
      }
    }
  }
  for (const auto& [key, topic] : topics) {
    report_dcgm_topic(machine, topic, key.second, all.at(topic.entry->code));
  }
  all.at(code::dcgm_test_failed).pass(machine.dcgm.tests_passed);
}

}  // namespace topotriage
