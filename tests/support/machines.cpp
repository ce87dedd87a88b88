#include "tests/support/machines.h"

#include <fstream>
#include <sstream>

#include <boost/filesystem/directory.hpp>
#include <fmt/ranges.h>

#include "analyzer/report/phrases.h"
#include "analyzer/report/summary.h"
#include "tools/generator/generate.h"

namespace topotriage {

Diagnosis diagnose_bundle(const std::string& description) {
  return diagnose_files(generator::generate(description, generator::Form::directory));
}

Files fixture_files(std::string_view name) {
  Files files;
  for (const auto& entry : boost::filesystem::directory_iterator(fixture_path(name))) {
    std::ostringstream content;
    content << std::ifstream(entry.path().string(), std::ios::binary).rdbuf();
    files[entry.path().filename().string()] = content.str();
  }
  files.erase("expected.json");
  return files;
}

namespace {

std::string platform_outline(const Machine& machine) {
  const Host& host = machine.host;
  return fmt::format("{}, {}, {}", machine.platform.name.value_or(host.product.value_or("")),
                     !host.is_guest   ? ""
                     : *host.is_guest ? "guest"
                                      : "bare metal",
                     host.driver_version ? host.driver_version->value : "");
}

}  // namespace

std::string outline_of(const Diagnosis& diagnosis) {
  const Machine& machine = diagnosis.machine;
  std::string outline = fmt::format("{}; {}; {}; {} devices, {} GPUs\n", to_string(diagnosis.verdict),
                                    platform_outline(machine), topology_sentences(machine),
                                    machine.pci.devices.size(), machine.gpus.all.size());
  for (const Finding& finding : diagnosis.findings) {
    outline += fmt::format("{} {}\n", finding.code.name, fmt::join(finding.devices, " "));
  }
  for (const CheckTally& tally : diagnosis.checks) {
    outline += fmt::format("{} {}/{}/{}\n", tally.code.name, tally.passed, tally.failed, tally.skipped);
  }
  for (const LogEvent& event : machine.timeline.events) {
    outline += fmt::format("{} x{}\n", event_phrase(event), event.count);
  }
  for (const InputError& error : machine.errors) {
    outline += fmt::format("{}: {}\n", to_string(error.type), error.message);
  }
  return outline;
}

}  // namespace topotriage
