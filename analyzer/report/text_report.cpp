#include "analyzer/report/text_report.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "analyzer/report/file_names.h"
#include "analyzer/report/host_table.h"
#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/question_phrases.h"
#include "analyzer/report/summary.h"
#include "analyzer/report/tables.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

constexpr size_t headline_indent = 9;
constexpr size_t detail_indent = 12;

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::fault ? Tone::bad : verdict == Verdict::clean ? Tone::good : Tone::doubtful;
}

struct Gist {
  std::string time_of_day;
  std::string text;
};

std::string_view without_log_prefix(std::string_view line) {
  constexpr size_t longest_prefix = 100;
  for (const std::string_view prefix_end : {" kernel: ", "]: ", ",-;"}) {
    const size_t end = line.substr(0, longest_prefix).find(prefix_end);
    // "systemd[1]: " ends a prefix, and "event[error]: " does not.
    if (end != std::string_view::npos && (prefix_end != "]: " || (end > 0 && is_digit(line[end - 1])))) {
      line = after(line, prefix_end);
      break;
    }
  }
  if (line.starts_with("kern  :")) {
    line = after(line.substr(std::string_view("kern  :").size()), ": ");
  }
  if (const std::string_view stamp = before(line, " ");
      stamp.size() > 19 && stamp[10] == 'T' && stamp[19] == ',') {
    line = after(line, " ");
  }
  while (line.starts_with('[') && contains(line, "] ") && std::ranges::any_of(before(line, "]"), is_digit)) {
    line = after(line, "] ");
  }
  return line;
}

// A line without its prefix and its runs of spaces, which would fill the screen.
Gist gist_of(std::string_view line) {
  const std::string_view message =
      contains(line, " NCCL WARN ") ? after(line, " NCCL WARN ") : without_log_prefix(line);
  Gist gist{.text = fmt::format("{}", fmt::join(split_words(message), " "))};
  const std::string_view prefix = line.substr(0, line.size() - message.size());
  for (size_t at = 0; at + 8 <= prefix.size() && gist.time_of_day.empty(); ++at) {
    std::string shape(prefix.substr(at, 8));
    std::ranges::replace_if(shape, is_digit, '0');
    if (shape == "00:00:00") {
      gist.time_of_day = prefix.substr(at, 8);
    }
  }
  return gist;
}

std::string cut_at_word(const std::string& text, size_t most) {
  constexpr std::string_view mark = " ...";
  const size_t end = most - std::min(most, mark.size());
  return text.size() <= most ? text : text.substr(0, std::min(text.rfind(' ', end), end)).append(mark);
}

class TextReport {
 public:
  TextReport(const Diagnosis& diagnosis, const TextOptions& options)
      : diagnosis_(diagnosis), machine_(diagnosis.machine), options_(options), out_(options.style) {}

  std::string write() {
    write_headline(diagnosis_, options_.input_name, out_);
    write_input_errors();
    write_findings();
    out_.end_line();
    if (diagnosis_.job) {
      write_table("Account", account_table(*diagnosis_.job));
    }
    if (shows_one_machine(diagnosis_)) {
      write_machine();
    } else {
      write_table("Hosts", host_table(diagnosis_));
    }
    write_coverage();
    return out_.text();
  }

 private:
  Terminal& label(std::string_view name) { return out_.put(name, Tone::strong, detail_indent); }
  Terminal& detail(std::string_view name) { return out_.put("  ").put(name, Tone::faint, detail_indent - 2); }

  void write_findings() {
    if (options_.is_verbose) {
      for (size_t position = 0; position < diagnosis_.findings.size(); ++position) {
        write_finding(position);
      }
      return;
    }
    const ShownFindings shown = findings_to_show(diagnosis_);
    for (const size_t position : shown.positions) {
      write_finding(position);
    }
    for (const auto& [code, count] : shown.left_out) {
      out_.end_line().put("", Tone::plain, headline_indent);
      out_.wrap(fmt::format("and {} more of {}; see --verbose", count, code.name));
    }
  }

  void write_finding(size_t position) {
    const Finding& finding = diagnosis_.findings[position];
    out_.end_line().put(to_string(finding.severity), tone_of(finding.severity), headline_indent);
    out_.put(finding.code.name, Tone::strong);
    for (const std::string& phrase : blamed_phrases(diagnosis_, finding)) {
      out_.put("   " + phrase);
    }
    out_.end_line().put("  ").wrap(finding.message);
    if (const std::string when = when_phrase(finding); !when.empty()) {
      detail("when").wrap(when);
    }
    write_evidence(finding);
    if (finding.caused_by) {
      detail("caused by").wrap(diagnosis_.findings[*finding.caused_by].code.name);
    }
    if (const std::string consequences = consequences_phrase(diagnosis_, position); !consequences.empty()) {
      detail("led to").wrap(consequences);
    }
    if (!finding.fix.empty()) {
      detail("fix").wrap(finding.fix);
    }
    // Never wrapped, so that they can be pasted.
    for (const std::string& command : finding.commands) {
      detail("").put("  " + command).end_line();
    }
  }

  void write_evidence(const Finding& finding) {
    constexpr size_t most_lines = 3;
    constexpr size_t longest_gist = 150;
    const size_t shown =
        options_.is_verbose ? finding.evidence.size() : std::min(finding.evidence.size(), most_lines);
    for (size_t i = 0; i < shown; ++i) {
      const Evidence& evidence = finding.evidence[i];
      Gist gist = options_.is_verbose ? Gist{.text = evidence.text} : gist_of(evidence.text);
      if (!options_.is_verbose && gist.text.size() > longest_gist) {
        gist.text = gist.text.substr(0, std::min(gist.text.rfind(' ', longest_gist), longest_gist)) + " ...";
      }
      detail(gist.time_of_day.empty() ? "seen" : gist.time_of_day).put(gist.text);
      const std::string place = place_phrase(machine_, evidence);
      if (place.size() + 2 > out_.columns_left()) {
        out_.end_line();
      }
      out_.put("", Tone::plain, out_.columns_left() - std::min(out_.columns_left(), place.size()));
      out_.put(place, Tone::faint).end_line();
    }
  }

  void write_input_errors() {
    constexpr size_t most_errors = 8;
    const size_t shown =
        options_.is_verbose ? machine_.errors.size() : std::min(machine_.errors.size(), most_errors);
    if (shown > 0) {
      out_.end_line();
    }
    for (size_t i = 0; i < shown; ++i) {
      const InputError& error = machine_.errors[i];
      out_.put("input", Tone::doubtful, headline_indent);
      out_.wrap(fmt::format("{}: {}: {}", to_string(error.type), error.source, error.message));
    }
    if (shown < machine_.errors.size()) {
      out_.put("", Tone::plain, headline_indent)
          .wrap(fmt::format("and {} more; see --verbose", machine_.errors.size() - shown));
    }
  }

  void write_table(std::string_view name, const Table& table) {
    if (!table.empty()) {
      label(name).end_line().table(table, detail_indent);
    }
  }

  void write_machine() {
    if (const std::string topology = topology_sentences(machine_); !topology.empty()) {
      label("Topology").wrap(topology);
    }
    out_.table(complex_table(machine_), detail_indent);
    write_table("NIC boards", board_table(machine_));
    const std::string service = fabric_manager_sentences(machine_);
    if (const Table fabric = fabric_table(machine_); !service.empty() || !fabric.empty()) {
      label("Fabric").wrap(service).table(fabric, detail_indent);
    }
    if (options_.is_verbose) {
      write_table("Timeline", timeline_table(machine_));
      write_table("Checks", check_table(diagnosis_));
    }
  }

  void write_list(std::string_view name, const std::vector<std::string>& items) {
    for (const std::string& item : items) {
      label(std::exchange(name, "")).wrap(item);
    }
  }

  void write_coverage() {
    write_list("Harmless", diagnosis_.harmless);
    std::vector<std::string> ignored;
    ignored.reserve(diagnosis_.ignored.size());
    for (const Finding& finding : diagnosis_.ignored) {
      ignored.push_back(fmt::format("{} {}{}", finding.code.name,
                                    diagnosis_.hosts.empty() ? "" : host_phrase(finding.host) + " ",
                                    fmt::join(finding.devices, " ")));
    }
    write_list("Ignored", ignored);
    if (diagnosis_.window.is_set()) {
      label("Left out").wrap(window_phrase(diagnosis_.window));
    }
    write_sources();
    if (options_.is_verbose) {
      write_all_that_is_lacking();
    } else {
      write_questions();
    }
  }

  void write_commands(std::string_view name, const std::vector<std::string>& commands) {
    for (const std::string& command : commands) {
      label(std::exchange(name, "")).put(command).end_line();
    }
  }

  void write_all_that_is_lacking() {
    if (!diagnosis_.unchecked.empty()) {
      label("Unchecked").wrap(fmt::format("{}", fmt::join(diagnosis_.unchecked, "; ")));
    }
    write_commands("Ask for", diagnosis_.requests);
    write_commands("  or for", diagnosis_.requests_without_collector);
  }

  void write_questions() {
    const Questions& questions = diagnosis_.questions;
    // Beside a fault, a long list would bury it.
    const std::vector<std::string>& unchecked = questions.unchecked;
    const size_t most_shown = diagnosis_.verdict >= Verdict::warning ? 2 : unchecked.size();
    if (!unchecked.empty()) {
      label("Unchecked")
          .wrap(list_in_words(unchecked, most_shown) +
                (unchecked.size() > most_shown ? "; see --verbose" : ""));
    }
    const std::string where = where_to_run_commands(diagnosis_);
    const bool has_commands = !questions.commands.empty();
    if (has_commands && !where.empty()) {
      label("Ask for").wrap(fmt::format("the output of this{}:", where));
    }
    write_commands(where.empty() ? "Ask for" : "", commands_to_ask_for(questions));
    if (questions.offers_collector) {
      const std::string host = where_to_ask_phrase(diagnosis_);
      label(has_commands ? "  or for" : "Ask for")
          .wrap(fmt::format("a bundle: `topotriage collector` prints the script, to run as root{}",
                            host.empty() ? " on the machine" : host));
    }
  }

  void write_sources() {
    constexpr size_t most_names = 4;
    std::set<std::string> formats;
    const std::vector<std::string> passed_over = unread_phrases(
        machine_, options_.is_verbose ? FileNames::whole_paths : FileNames::short_names, options_.is_verbose);
    for (const Source& source : machine_.sources) {
      formats.insert(source.formats.begin(), source.formats.end());
    }
    if (options_.is_verbose) {
      write_list("Read", recognized_phrases(machine_, FileNames::whole_paths));
      write_list("Passed over", passed_over);
      return;
    }
    if (!formats.empty()) {
      label("Read").wrap(fmt::format("{}", fmt::join(formats, ", ")));
    }
    if (!passed_over.empty()) {
      label("Passed over").wrap(list_in_words(passed_over, most_names));
    }
  }

  const Diagnosis& diagnosis_;
  const Machine& machine_;
  const TextOptions& options_;
  Terminal out_;
};

}  // namespace

Tone tone_of(Severity severity) {
  return severity == Severity::error     ? Tone::bad
         : severity == Severity::warning ? Tone::doubtful
                                         : Tone::strong;
}

void write_headline(const Diagnosis& diagnosis, const std::string& input_name, Terminal& out) {
  const std::string subtitle = subtitle_phrase(diagnosis);
  out.put(title_phrase(diagnosis, subtitle.empty() ? "unnamed machine" : "machine") + "  ", Tone::strong,
          headline_indent)
      .put(subtitle);
  if (!input_name.empty()) {
    out.put((subtitle.empty() ? "from " : "   from ") + input_name, Tone::faint);
  }
  std::string verdict(to_string(diagnosis.verdict));
  std::ranges::transform(verdict, verdict.begin(), [](char c) { return static_cast<char>(c - 'a' + 'A'); });
  out.end_line().put(verdict + "  ", tone_of(diagnosis.verdict), headline_indent);
  const auto answers = diagnosis.job ? job_answers(diagnosis) : decltype(job_answers(diagnosis))();
  if (answers.empty()) {
    out.wrap(verdict_sentences(diagnosis));
  }
  // One line each, so that all are among the first five. The finding below has them in full.
  for (const auto& [label, answer] : answers) {
    if (label != answers.front().first) {
      out.put(label, Tone::faint, headline_indent);
    }
    out.put(cut_at_word(answer, out.columns_left())).end_line();
  }
}

std::string text_report(const Diagnosis& diagnosis, const TextOptions& options) {
  return TextReport(diagnosis, options).write();
}

}  // namespace topotriage
