#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/rulebook/rule.h"
#include "rulegen/ids.h"
#include "tests/support/diagnose.h"
#include "tests/support/fabric_inputs.h"

namespace topotriage {
namespace {

namespace in = fabric_inputs;

Codes service_kinds_in(std::string_view text) {
  Codes kinds;
  const LogFacts logs = all_logs(facts_of(text));
  for (const LogEvent& event : logs.events) {
    if (event.rule->harmless.empty()) {
      kinds.emplace_back(event.kind.name);
    }
  }
  return kinds;
}

// Past a file's opening, a line reaches its parser only through a cue.
std::string long_quiet_journal() {
  std::string text;
  for (int i = 0; i < 300; ++i) {
    text += in::journal("09:00:00", "cron", "session opened");
  }
  return text;
}

}  // namespace

TEST_CASE("a version mismatch is read whole wherever a paste wraps it") {
  const std::string message(in::mismatch);
  for (size_t at = message.find("version"); at < message.find(" Please"); ++at) {
    const std::string text =
        in::journal("10:00:00", "nv-fabricmanager", message.substr(0, at) + "\n" + message.substr(at));
    INFO(text);
    const Facts facts = facts_of(text);
    REQUIRE(all_logs(facts).events.size() == 1);
    CHECK(all_logs(facts).events[0].variant == "570.86.15 570.124.06");
    CHECK(all_logs(facts).events[0].first.evidence.line == 1);
  }
}

TEST_CASE("a cut version is not taken for a whole one") {
  const Facts facts = facts_of("interface version 570.86.15 don’t match with driver version 570.12>\n");
  REQUIRE(all_logs(facts).events.size() == 1);
  CHECK(all_logs(facts).events[0].details == std::map<std::string, std::string>{{"version", "570.86.15"}});
}

TEST_CASE("an NVSwitch error gives its code, switch and link, and non-fatal is not fatal") {
  const Facts facts =
      facts_of(in::logged("10:00:00", "ERROR",
                          "detected NVSwitch non-fatal error 12028 on NodeId 0 on NVSwitch pci bus id\n"
                          "00000000:86:00.0 physical id 3 port 6\n1"));
  REQUIRE(all_logs(facts).events.size() == 1);
  const LogEvent event = all_logs(facts).events[0];
  CHECK(event.variant == "non-fatal");
  CHECK(event.code == 12028);
  CHECK(event.device == pci_address("0000:86:00.0"));
  CHECK(event.details.at("link") == "61");
}

TEST_CASE("error 802 is read in each program's punctuation") {
  for (const char* line :
       {"Test CUDA failure common.cu:892 'system not yet initialized'\n",
        "Failed to allocate (error code system not yet initialized)!\n",
        "Error 802: system not yet\ninitialized\n", "cuInit(0) returned CUDA_ERROR_SYSTEM_NOT_READY\n"}) {
    CHECK(service_kinds_in(line) == Codes{"cuda-not-ready"});
  }
}

TEST_CASE("prose that mentions a service's error is not evidence") {
  CHECK(service_kinds_in("Could this be the system not yet initialized problem?\n"
                         "We never saw failed to open fabric topology file here,\n"
                         "and what does NV_WARN_NOTHING_TO_DO mean?\n"
                         "[ERROR] some other program failed\n")
            .empty());
}

TEST_CASE("the driver's own NV_WARN_NOTHING_TO_DO is not Fabric Manager's") {
  const Codes kinds = service_kinds_in(
      "[ 12.000000] NVRM: failed with error: WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]\n");
  CHECK(std::ranges::count(kinds, "fm-nothing-to-do") == 0);
}

TEST_CASE("unknown errors are kept, one event for each wording") {
  const Facts facts = facts_of(long_quiet_journal() + in::logged("10:00:00", "ERROR", "widget 1 is bent") +
                               in::logged("10:00:01", "ERROR", "widget 2 is bent") +
                               in::logged("10:00:02", "INFO", "failed to amuse") +
                               in::logged("10:00:03", "ERROR", "the kettle is cold"));
  REQUIRE(all_logs(facts).events.size() == 2);
  CHECK(all_logs(facts).events[0].kind == event::fm_error);
  CHECK(all_logs(facts).events[0].count == 2);
}

TEST_CASE("an unknown error belongs to the service whose log it is in") {
  const std::string error = in::logged("10:00:01", "ERROR", "widget is bent");
  CHECK(all_logs(facts_of_files({{"var/log/nvidia-imex.log", error}})).events.at(0).kind ==
        event::imex_error);
  CHECK(service_kinds_in(in::logged("10:00:00", "INFO", "IMEX version 570.00 is running") + error) ==
        Codes{"imex-launched", "imex-error"});
}

TEST_CASE("a message stays in its section when the next one starts") {
  const Facts facts =
      facts_of("$ journalctl -b -1\n" + in::journal("09:00:00", "nv-fabricmanager", in::mismatch) +
               "$ journalctl -b\n" + in::journal("10:00:00", "nv-fabricmanager", in::mismatch));
  REQUIRE(all_logs(facts).events.size() == 2);
  CHECK(all_logs(facts).events[0].section == "journalctl -b -1");
  CHECK(all_logs(facts).events[1].section == "journalctl -b");
}

}  // namespace topotriage
