#include "tests/fuzz/seeds.h"

#include <algorithm>

#include "analyzer/compare/record.h"
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/rulebook.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/targets.h"
#include "tools/generator/planted_job.h"

namespace topotriage::fuzz {
namespace {

using generator::Form;

Files files_named(Files files, std::string_view part_of_path) {
  std::erase_if(files, [&](const auto& file) { return !contains(file.first, part_of_path); });
  return files;
}

// The form in which the text targets take several files.
std::string as_one_input(const Files& files) {
  std::string input;
  for (const auto& [path, content] : files) {
    input += fmt::format("\f{}\n{}", path, content);
  }
  return input;
}

std::string part_of_fixture(std::string_view name, std::string_view part_of_path) {
  return as_one_input(
      files_named(generator::generate(fmt::format("include {}", name), Form::text), part_of_path));
}

// A few to a seed, so that the rules have events to relate.
void add_rule_examples(LogKind log, std::string_view tag, std::vector<std::string>& seeds) {
  constexpr size_t lines_in_seed = 16;
  size_t lines = 0;
  for (const Rule& rule : builtin_rulebook().entries()) {
    if (rule.log != log || rule.matches.empty()) {
      continue;
    }
    if (lines % lines_in_seed == 0) {
      seeds.emplace_back();
    }
    seeds.back() += fmt::format("Mar 02 03:12:{:02} node01 {}: {}\n", lines++ % lines_in_seed, tag,
                                rule.matches.front().text);
  }
}

}  // namespace

std::vector<std::string> reader_seeds() {
  const Files bundle = small_machine(Form::directory);
  const std::string log = bundle.at("commands/kernel-this-boot.txt");
  Files files = files_named(bundle, "manifest");
  files["kern.log.gz"] = compressed(log, Packing::gzip);
  files["logs/latest"] = "-> ../kern.log.gz";

  const std::string tar = archive_of(files, Packing::tar);
  std::vector<std::string> seeds = {log, tar, archive_of(files, Packing::zip),
                                    archive_of(files_named(bundle, "0000:14:00.0/"), Packing::tar),
                                    compressed(log, Packing::gzip) + compressed(log, Packing::gzip)};
  for (const Packing filter : {Packing::gzip, Packing::bzip2, Packing::xz, Packing::zstd}) {
    seeds.push_back(compressed(tar, filter));
  }
  return seeds;
}

std::vector<std::string> pci_seeds() {
  constexpr std::string_view dma_pair =
      "root 0008:00\n  grace-gpu-root\n    cx8-switch\n      cx8-switch\n        cx8-dma chip=a\n"
      "      cx8-switch\n        cx8-switch\n          cx8-switch\n            gb300\nset cx7 chip=a";
  std::vector<std::string> seeds;
  for (const std::string_view changes :
       {{}, dma_pair, std::string_view("set gpu0 dead\nset cx7 vfs=2 width=8")}) {
    seeds.push_back(as_one_input(small_machine(Form::dump, changes)));
    seeds.push_back(as_one_input(small_machine(Form::lspci, changes)));
  }
  const Files bundle = small_machine(Form::directory, "set cx7 aer=RxErr:900");
  seeds.push_back(as_one_input(files_named(bundle, "0000:13:00.0")));
  seeds.push_back(small_machine(Form::lspci_hex).at("lspci.txt").substr(0, 8 << 10));
  return seeds;
}

std::vector<std::string> listing_seeds() {
  std::vector<std::string> seeds = {as_one_input(files_named(small_machine(Form::text), "nvidia-smi")),
                                    part_of_fixture("gb200-not-in-partition", "nvidia-smi-query"),
                                    part_of_fixture("gb300", "nvlink"),
                                    part_of_fixture("gb300", "nodes_config"),
                                    part_of_fixture("multi-nic-board", "topo"),
                                    part_of_fixture("hgx-h100-gpu-off-bus", "nvidia-smi")};
  for (const Format& format : all_formats()) {
    seeds.push_back(as_one_input({{std::string(format.sample_path), std::string(format.sample)}}));
  }
  return seeds;
}

std::vector<std::string> register_seeds() {
  std::vector<std::string> seeds;
  for (const std::string& path : register_paths()) {
    seeds.push_back(static_cast<char>(seeds.size()) + small_sysfs().at(path));
  }
  return seeds;
}

std::vector<std::string> log_seeds() {
  std::vector<std::string> seeds = {part_of_fixture("hgx-h100-gpu-off-bus", "kernel"),
                                    part_of_fixture("hgx-a100-fm-mismatch", "fabricmanager"),
                                    part_of_fixture("hgx-b200-no-ib-umad", "fabricmanager")};
  add_rule_examples(LogKind::kernel, "kernel", seeds);
  add_rule_examples(LogKind::service, "nv-fabricmanager[812]", seeds);
  add_rule_examples(LogKind::any, "launcher[812]", seeds);
  return seeds;
}

std::vector<std::string> job_seeds() {
  constexpr size_t bytes_kept = 3000;  // of each file's end, where the job fails
  std::vector<std::string> seeds;
  for (const std::string_view cause : generator::job_causes()) {
    Files files =
        generator::plant_job(
            {.seed = seeds.size(), .hosts = 2, .cause = std::string(cause), .layout = "by-host", .steps = 3})
            .files;
    for (auto& [path, content] : files) {
      content.erase(0, content.size() - std::min(content.size(), bytes_kept));
    }
    seeds.push_back(as_one_input(files));
  }
  add_rule_examples(LogKind::job, "python[812]", seeds);
  for (const Format& format : all_formats()) {
    if (format.is_of_job) {
      seeds.emplace_back(format.sample);
    }
  }
  return seeds;
}

std::vector<std::string> rule_seeds() {
  return {read_file(TOPOTRIAGE_SITE_RULES)};
}

std::vector<std::string> report_seeds() {
  const std::string faulty = report_of_small_machine("set gpu0 dead\nset cx7 width=8");
  return {report_of_small_machine(), faulty, record_of_report(faulty)};
}

}  // namespace topotriage::fuzz
