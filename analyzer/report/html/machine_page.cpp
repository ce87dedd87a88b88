#include "analyzer/report/html/machine_page.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/report/file_names.h"
#include "analyzer/report/host_table.h"
#include "analyzer/report/html/drawing.h"
#include "analyzer/report/html/event_list.h"
#include "analyzer/report/html/heat_map.h"
#include "analyzer/report/html/job_section.h"
#include "analyzer/report/html/page.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/question_phrases.h"
#include "analyzer/report/summary.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

Markup html_topic(std::string_view title, const Markup& content) {
  return content.text.empty() ? content : markup("<h3>{}</h3>\n{}", title, content);
}

Markup html_paragraph(const std::string& text) {
  return text.empty() ? Markup() : markup("<p>{}</p>\n", text);
}

class MachinePage {
 public:
  explicit MachinePage(const Diagnosis& diagnosis)
      : diagnosis_(diagnosis), machine_(diagnosis.machine), marks_(marks_of_findings(diagnosis)) {}

  std::string write(const std::string& input_name) const {
    const std::string name = title_phrase(diagnosis_, "Unnamed machine");
    std::string subtitle = subtitle_phrase(diagnosis_);
    subtitle += input_name.empty() ? "" : (subtitle.empty() ? "From " : " · from ") + input_name;
    Markup body = html_header(name, subtitle, diagnosis_.verdict, verdict_sentences(diagnosis_));
    body += html_job_answers(diagnosis_);
    for (size_t position = 0; position < marks_.size(); ++position) {
      body += marks_[position].is_consequence ? Markup() : cause(position);
    }
    body += html_section("Problems with the input", input_errors());
    body += html_section("The job's hosts", html_job_grid(diagnosis_));
    body += html_section("How it ended", html_job_timeline(diagnosis_));
    if (shows_one_machine(diagnosis_)) {
      body += html_section("The machine", figure());
      body += html_section("GPU and NIC matrix", html_heat_map(machine_));
      body += html_section("Timeline", html_timeline(diagnosis_));
      body += html_section("Fabric", fabric());
    } else {
      body += html_section("Hosts", html_table(host_table(diagnosis_)));
    }
    body += html_section("What to send", what_to_send());
    body += html_section("What was checked", coverage());
    return html_page(fmt::format("{}: {}", name, to_string(diagnosis_.verdict)), body);
  }

 private:
  std::string blamed_part(const Finding& finding) const {
    return fmt::format("{}", fmt::join(blamed_phrases(diagnosis_, finding), " · "));
  }

  Markup choice(size_t position, std::string_view label) const {
    if (diagnosis_.findings[position].devices.empty() || !diagnosis_.hosts.empty()) {
      return {};
    }
    return markup(R"(<button type="button" class="{}" data-choose="{}" aria-pressed="false">{}</button>)",
                  style_of(marks_[position]), position, label);
  }

  Markup evidence(const Finding& finding) const {
    Markup lines;
    for (const Evidence& item : finding.evidence) {
      lines += html_evidence(place_phrase(machine_, item), item.text);
    }
    return lines;
  }

  Markup consequences(size_t position) const {
    Markup items;
    for (const Finding* finding : diagnosis_.consequences_of(position)) {
      items +=
          markup("<div class=\"effect\">{}<b>{}</b> <span class=\"faint\">{} · {}</span><p>{}</p>{}</div>\n",
                 choice(static_cast<size_t>(finding - diagnosis_.findings.data()), "Show in the picture"),
                 finding->code.name, to_string(finding->severity), blamed_part(*finding), finding->message,
                 evidence(*finding));
    }
    return html_fold("Led to " + consequences_phrase(diagnosis_, position), items);
  }

  Markup cause(size_t position) const {
    const Finding& finding = diagnosis_.findings[position];
    const Mark& mark = marks_[position];
    Markup content =
        markup("{}<h2><span class=\"badge\">{} · {}</span> {} <small>{}</small></h2>\n<p>{}</p>\n",
               choice(position, "Show in the picture"), mark.badge(), to_string(mark.severity),
               finding.code.name, blamed_part(finding), finding.message);
    if (const std::string when = when_phrase(finding); !when.empty()) {
      content += markup("<p class=\"faint\">Logged {}</p>\n", when);
    }
    if (!finding.fix.empty()) {
      content += markup("<p><b>What to do.</b> {}</p>\n", finding.fix);
    }
    content += html_commands(finding.commands);
    content += html_boot_argument(finding.boot_argument);
    content += html_fold("Evidence: " + count_of(finding.evidence.size(), "line"), evidence(finding));
    content += consequences(position);
    return markup("<article class=\"{}\" id=\"finding-{}\">{}</article>\n", style_of(mark), mark.number,
                  content);
  }

  Markup input_errors() const {
    std::vector<std::string> lines;
    lines.reserve(machine_.errors.size());
    for (const InputError& error : machine_.errors) {
      lines.push_back(fmt::format("{}: {}", to_string(error.type), input_error_phrase(machine_, error)));
    }
    return html_list(lines);
  }

  Markup picture_key(const Picture& picture) const {
    Markup key;
    if (!marks_.empty()) {
      key +=
          markup(R"(<span><b class="error">{}</b> error</span><span><b class="warning">{}</b> warning</span>)"
                 R"(<span><b>{}</b> follows from the cause with that number</span>)",
                 sign_of(Severity::error), sign_of(Severity::warning), consequence_sign);
    }
    if (machine_.topology.topology_class == TopologyClass::dma) {
      key += markup(R"(<span><i class="pairing"></i> a NIC and its DMA function</span>)");
    }
    return markup("<p class=\"key\">{}<span>{}</span></p>\n", key, picture.left_out);
  }

  Markup figure() const {
    const Picture picture = picture_of(diagnosis_);
    Markup content = html_paragraph(topology_sentences(machine_));
    if (picture.groups.empty()) {
      return content;
    }
    Markup choices;
    for (size_t position = 0; position < marks_.size(); ++position) {
      if (const Mark& mark = marks_[position]; !mark.is_consequence) {
        choices += choice(position, fmt::format("{} · {}", mark.badge(), mark.text));
      }
    }
    content += markup("<figure id=\"picture\"><nav>{}</nav>\n<div class=\"wide\">{}</div>{}</figure>\n",
                      choices, inline_drawing(picture), picture_key(picture));
    content += html_fold("GPUs and the NICs that serve them", html_table(complex_table(machine_)));
    content += html_fold("NIC boards", html_table(board_table(machine_)));
    return content;
  }

  Markup fabric() const {
    Markup content = html_paragraph(fabric_manager_sentences(machine_));
    content += html_table(fabric_table(machine_));
    return content;
  }

  Markup what_to_send() const {
    const Questions& questions = diagnosis_.questions;
    const std::string where = where_to_ask_phrase(diagnosis_);
    Markup content;
    if (!questions.commands.empty()) {
      content += markup("<p>Please run this{} and send the output.</p>\n{}",
                        where_to_run_commands(diagnosis_), html_commands(commands_to_ask_for(questions)));
    }
    if (questions.offers_collector) {
      content += markup(
          "<p>{} the collector{} and send the file that it writes. Any copy of topotriage prints that "
          "script, which only reads.</p>\n{}",
          content.text.empty() ? "Please run" : "Or run", where, html_commands(collector_commands()));
    }
    return content;
  }

  Markup coverage() const {
    Markup content =
        html_topic("Not checked, since the input lacks", html_list(diagnosis_.questions.unchecked));
    if (diagnosis_.window.is_set()) {
      content += html_topic("Left out", html_list({window_phrase(diagnosis_.window)}));
    }
    content += html_topic("Harmless", html_list(diagnosis_.harmless));
    std::vector<std::string> ignored;
    ignored.reserve(diagnosis_.ignored.size());
    for (const Finding& finding : diagnosis_.ignored) {
      ignored.push_back(fmt::format("{} {}", finding.code.name, blamed_part(finding)));
    }
    content += html_topic("Ignored", html_list(ignored));
    content += html_fold("Every check", html_table(check_table(diagnosis_)));
    content +=
        html_fold("Files that were read", html_list(recognized_phrases(machine_, FileNames::short_names)));
    content += html_topic("Files in which nothing was recognized",
                          html_list(unread_phrases(machine_, FileNames::short_names)));
    return content;
  }

  const Diagnosis& diagnosis_;
  const Machine& machine_;
  const std::vector<Mark> marks_;
};

}  // namespace

std::string html_report(const Diagnosis& diagnosis, const std::string& input_name) {
  return MachinePage(diagnosis).write(input_name);
}

}  // namespace topotriage
