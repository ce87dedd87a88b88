#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "analyzer/rules/core/finding.h"

namespace topotriage {

// What a finding is about: the whole host, PCI functions, a port or a service.
struct Subject {
  Subject() = default;
  Subject(Address device) : devices{device} {}
  Subject(std::optional<Address> device);  // the host, if the address is unknown
  Subject(std::vector<Address> addresses) : devices(std::move(addresses)) {}

  static Subject host() { return {}; }
  static Subject port(std::optional<Address> device, std::string_view adapter, int number);
  static Subject service(std::string_view unit);

  std::vector<Address> devices;  // the one to blame first
  std::string part;
};

// Words a finding. Each call replaces what the entry says, or adds to it where noted.
//   out.fail(address).say("It runs at x{}.", width).cite(link.evidence);
class FindingBuilder {
 public:
  explicit FindingBuilder(Finding& finding) : finding_(&finding) {}

  // Adds a sentence to the message.
  template <typename... Values>
  FindingBuilder say(fmt::format_string<Values...> format, Values&&... values) const {
    return add_sentence(fmt::format(format, std::forward<Values>(values)...));
  }

  FindingBuilder brief(std::string words) const;

  // Adds lines, each once and not too many.
  FindingBuilder cite(const Evidence& line) const;
  FindingBuilder cite(const std::vector<Evidence>& lines) const;

  // Drops the commands of the fix that it replaces, so run() comes after it.
  FindingBuilder advise(Action first_step, std::string_view fix) const;

  // Adds commands.
  FindingBuilder run(std::string_view command) const;
  FindingBuilder run(const std::vector<std::string>& commands) const;

  FindingBuilder rate(Severity severity) const;
  FindingBuilder blame(Blames blames) const;
  FindingBuilder because(std::string_view reason) const;

  // Adds the devices that suffer from it, after those to blame.
  FindingBuilder affect(const std::vector<Address>& devices) const;

  // Makes it a special case that rows of causes can name.
  FindingBuilder mark(Event event) const;

  Finding& finding() const { return *finding_; }

 private:
  FindingBuilder add_sentence(std::string_view sentence) const;

  Finding* finding_;
};

}  // namespace topotriage
