#include "analyzer/rules/core/finding_builder.h"

#include <algorithm>
#include <set>

namespace topotriage {

Subject::Subject(std::optional<Address> device) {
  if (device) {
    devices.push_back(*device);
  }
}

Subject Subject::port(std::optional<Address> device, std::string_view adapter, int number) {
  Subject subject(device);
  subject.part = fmt::format("{} port {}", adapter, number);
  return subject;
}

Subject Subject::service(std::string_view unit) {
  Subject subject;
  subject.part = unit;
  return subject;
}

FindingBuilder FindingBuilder::add_sentence(std::string_view sentence) const {
  if (!finding_->message.empty() && !sentence.empty()) {
    finding_->message += ' ';
  }
  finding_->message += sentence;
  return *this;
}

FindingBuilder FindingBuilder::brief(std::string words) const {
  finding_->brief = std::move(words);
  return *this;
}

FindingBuilder FindingBuilder::cite(const Evidence& line) const {
  constexpr size_t most_lines = 32;
  std::vector<Evidence>& evidence = finding_->evidence;
  if (evidence.size() < most_lines && std::ranges::find(evidence, line) == evidence.end()) {
    evidence.push_back(line);
  }
  return *this;
}

FindingBuilder FindingBuilder::cite(const std::vector<Evidence>& lines) const {
  for (const Evidence& line : lines) {
    cite(line);
  }
  return *this;
}

FindingBuilder FindingBuilder::advise(Action first_step, std::string_view fix) const {
  finding_->action = first_step;
  finding_->fix = fix;
  finding_->commands.clear();
  finding_->boot_argument.clear();
  return *this;
}

FindingBuilder FindingBuilder::run(std::string_view command) const {
  finding_->commands.emplace_back(command);
  return *this;
}

FindingBuilder FindingBuilder::run(const std::vector<std::string>& commands) const {
  finding_->commands.insert(finding_->commands.end(), commands.begin(), commands.end());
  return *this;
}

FindingBuilder FindingBuilder::rate(Severity severity) const {
  finding_->severity = severity;
  return *this;
}

FindingBuilder FindingBuilder::blame(Blames blames) const {
  finding_->blames = blames;
  return *this;
}

FindingBuilder FindingBuilder::because(std::string_view reason) const {
  finding_->reason = reason;
  return *this;
}

FindingBuilder FindingBuilder::affect(const std::vector<Address>& devices) const {
  std::set<Address> named(finding_->devices.begin(), finding_->devices.end());
  for (const Address device : devices) {
    if (named.insert(device).second) {
      finding_->devices.push_back(device);
    }
  }
  return *this;
}

FindingBuilder FindingBuilder::mark(Event event) const {
  finding_->event = event;
  return *this;
}

}  // namespace topotriage
