#include "tests/fuzz/targets.h"

#include <algorithm>
#include <stdexcept>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "analyzer/compare/baseline.h"
#include "analyzer/compare/record.h"
#include "analyzer/compare/saved_report.h"
#include "analyzer/pipeline/rule_examples.h"
#include "analyzer/report/cluster_feed.h"
#include "analyzer/report/diff_report.h"
#include "analyzer/report/fleet_json.h"
#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/rma_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "parsers/rulebook/rule_loader.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/seeds.h"

namespace topotriage::fuzz {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

void require_printable(std::string_view text) {
  require(text.find_first_of(std::string_view("\0\a\b\r\x1b", 5)) == std::string_view::npos,
          "no control character of the input reaches the terminal");
}

// All formats for each input would halve the speed, so one is picked.
std::string report_in_format(const Diagnosis& diagnosis, size_t pick) {
  switch (pick % 8) {
    case 0:
      return text_report(diagnosis);
    case 1:
      return text_report(diagnosis, {.is_verbose = true});
    case 2:
      return json_report(diagnosis);
    case 3:
      return markdown_report(diagnosis);
    case 4:
      return html_report(diagnosis);
    case 5:
      return junit_report(diagnosis, Severity::warning);
    case 6:
      return line_report(diagnosis) + prometheus_report(diagnosis);
    default:
      return rma_text(diagnosis, suspect_parts(diagnosis), {});
  }
}

void render_and_check(const Diagnosis& diagnosis, size_t format) {
  if (diagnosis.verdict == Verdict::clean) {
    require(diagnosis.machine.errors.empty(), "damaged input is never clean");
    require(std::ranges::any_of(diagnosis.checks, [](const CheckTally& check) { return check.passed > 0; }),
            "clean takes a check that passed");
  }
  for (size_t position = 0; position < diagnosis.findings.size(); ++position) {
    const Finding& finding = diagnosis.findings[position];
    require(!finding.caused_by || *finding.caused_by < position, "a consequence comes after its cause");
  }
  require_printable(report_in_format(diagnosis, format));
}

void run_one_file(std::string_view input) {
  render_and_check(diagnose_all({{"input", std::string(input)}}), input.size());
}

// Some formats are known by their path, so a form feed starts another file, named by the rest of its line.
void run_texts(std::string_view input) {
  const std::vector<std::string_view> parts = split(input, '\f');
  Files files{{"input", std::string(before(input, "\f"))}};
  for (size_t i = 1; i < parts.size(); ++i) {
    files[std::string(before(parts[i], "\n"))] = after(parts[i], "\n");
  }
  render_and_check(diagnose_all(files), input.size());
}

// The first byte picks a config or vpd file of the small machine, and the rest replaces it.
void run_registers(std::string_view input) {
  if (input.empty()) {
    return;
  }
  static const std::vector<std::string> paths = register_paths();
  Files files = small_sysfs();
  files[paths[static_cast<uint8_t>(input.front()) % paths.size()]] = input.substr(1);
  render_and_check(diagnose_all(files), input.size());
}

void compare_with_small_machine(const Snapshot& saved) {
  static const Machine machine = diagnose_all(small_machine(generator::Form::text)).machine;
  static const Snapshot usual = snapshot_of(machine);
  const Difference difference = compare_snapshots(usual, saved);
  require_printable(diff_text(difference, "diff", {}));
  require_printable(diff_json(difference));

  FleetBuilder builder(3);
  builder.add(0, "first", usual);
  builder.add(1, "saved", saved);
  builder.add(2, "last", usual);
  const Fleet fleet = builder.finish();
  require_printable(fleet_text(fleet, {}, true));
  require_printable(fleet_json(fleet));
  require_printable(fleet_prometheus(fleet));

  render_and_check(diagnose(machine, builtin_rulebook(), {},
                            compare_with_baseline(machine, builtin_rulebook(), saved, "saved")),
                   difference.changes.size());
}

// A Failure is the typed error of a bad report. Any other exception is a bug.
void run_saved_report(std::string_view input) {
  static const std::string usual_record = record_of_report(report_of_small_machine());
  try {
    if (contains(input, "topotriage_record")) {
      compare_records(input, usual_record);
    } else {
      if (const std::optional<FleetRun> run = machines_of_fleet_report(input)) {
        require(history_of({*run}, *run).fresh.empty(), "nothing is new beside the same run");
        return;
      }
      std::ranges::for_each(snapshots_of_report(input), compare_with_small_machine);
      compare_records(record_of_report(input), usual_record);
    }
  } catch (const Failure& failure) {
    require(*failure.what() != '\0', "a refusal says why");
  }
}

// As `topotriage rules` does: it loads a file, and runs its examples.
void run_site_rules(std::string_view input) {
  try {
    const auto rulebook = load_site_rules(builtin_rulebook(), {{"site.toml", std::string(input)}});
    for (const Rule& entry : rulebook->entries()) {
      if (entry.is_site && failed_example(entry, *rulebook)) {
        return;
      }
    }
  } catch (const Failure& failure) {
    require(contains(failure.what(), "site.toml"), "a refusal names the file");
  }
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"reader", run_one_file, reader_seeds},
      {"pci", run_texts, pci_seeds},
      {"registers", run_registers, register_seeds},
      {"listings", run_texts, listing_seeds},
      {"logs", run_texts, log_seeds},
      {"job", run_texts, job_seeds},
      {"reports", run_saved_report, report_seeds},
      {"rules", run_site_rules, rule_seeds},
  };
  return all;
}

std::map<std::string, std::string> kept_inputs(const Target& target) {
  const auto folder = boost::filesystem::path(TOPOTRIAGE_FUZZ_INPUTS) / std::string(target.name);
  std::map<std::string, std::string> inputs;
  if (!boost::filesystem::exists(folder)) {
    return inputs;
  }
  for (const auto& entry : boost::filesystem::directory_iterator(folder)) {
    inputs[entry.path().filename().string()] = read_file(entry.path().string());
  }
  return inputs;
}

std::string read_file(const std::string& path) {
  std::string content;
  FileStream file(path, [](ErrorType type, const std::string& message) { throw Failure(type, message); });
  for (std::string_view block = file.next(); !block.empty(); block = file.next()) {
    content += block;
  }
  return content;
}

}  // namespace topotriage::fuzz
