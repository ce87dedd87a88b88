// Every fixture, in each form: the same report, and none of the machine's identifiers in the copy.
#include <boost/filesystem/directory.hpp>

#include "tests/support/redact.h"
#include "tools/generator/generate.h"

namespace topotriage {
namespace {

std::set<std::string> identifiers_of_machine(const Facts& facts) {
  std::set<std::string> values;
  const Machine machine = build_machine(facts);
  values.insert(machine.host.name.value_or(""));
  for (const auto& [address, device] : machine.pci.devices) {
    for (const char* keyword : {"SN", "VU", "V3"}) {
      values.insert(device.vpd_field(keyword).value_or(""));
    }
  }
  for (const GpuListing& listing : facts.gpu.listings) {
    for (const GpuRecord& gpu : listing.gpus) {
      for (const GpuField field : {GpuField::uuid, GpuField::serial, GpuField::fabric_cluster_uuid}) {
        values.insert(gpu.get(field).value_or(Seen<std::string>()).value);
      }
    }
  }
  for (const ImexNodeFile& file : facts.services.imex_node_files) {
    for (const Seen<std::string>& line : file.lines) {
      values.insert(line.value);
    }
  }
  std::erase_if(values,
                [](const std::string& value) { return value.find_first_not_of("0-") == std::string::npos; });
  return values;
}

void check_every_fixture(generator::Form form) {
  size_t identifiers = 0;
  for (const auto& entry : boost::filesystem::directory_iterator(TOPOTRIAGE_FIXTURES)) {
    if (entry.path().extension() != ".machine") {
      continue;
    }
    const std::string name = entry.path().stem().string();
    CAPTURE(name);
    const RedactedCopy copy = redact_files(generator::generate("include " + name, form));
    for (const std::string& value : identifiers_of_machine(copy.original)) {
      CHECK_MESSAGE(!copy.holds(value), value);
      ++identifiers;
    }
  }
  CHECK(identifiers > 100);
}

}  // namespace

TEST_CASE("redact: every fixture as a folder of text") {
  check_every_fixture(generator::Form::text);
}

TEST_CASE("redact: every fixture as a bundle") {
  check_every_fixture(generator::Form::bundle);
}

TEST_CASE("redact: every fixture as a dump") {
  check_every_fixture(generator::Form::dump);
}

}  // namespace topotriage
