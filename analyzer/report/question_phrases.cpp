#include "analyzer/report/question_phrases.h"

#include "parsers/facts/text.h"

namespace topotriage {

std::vector<std::string> commands_to_ask_for(const Questions& questions) {
  std::vector<std::string> lines;
  lines.reserve(questions.commands.size());
  for (const Missing& gap : questions.commands) {
    lines.emplace_back(gap.command);
  }
  return lines;
}

std::vector<std::string> collector_commands() {
  return {"topotriage collector -o topotriage-collect", "sudo sh topotriage-collect"};
}

std::string where_to_ask_phrase(const Diagnosis& diagnosis) {
  constexpr size_t most_hosts = 4;
  if (diagnosis.job && !diagnosis.job->suspects.empty()) {
    return " on " + list_in_words(diagnosis.job->suspects, most_hosts);
  }
  if (diagnosis.job && !diagnosis.job->has_machine) {
    return " on the job's hosts";
  }
  const std::optional<std::string>& name = diagnosis.machine.host.name;
  return !diagnosis.hosts.empty() && name ? " on " + *name : "";
}

std::string where_to_run_commands(const Diagnosis& diagnosis) {
  return diagnosis.job && !diagnosis.job->has_machine ? "" : where_to_ask_phrase(diagnosis);
}

}  // namespace topotriage
