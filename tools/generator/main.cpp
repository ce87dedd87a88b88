#include <fstream>
#include <iostream>
#include <sstream>

#include <boost/filesystem.hpp>
#include <boost/program_options.hpp>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tools/generator/generate.h"
#include "tools/generator/outline.h"
#include "tools/generator/planted_job.h"

namespace topotriage::generator {
namespace {

namespace fs = boost::filesystem;
namespace po = boost::program_options;

struct Options {
  std::string machine;
  std::string form = "text";
  std::string output;
  std::vector<std::string> extra_lines;
};

// MACHINE is "-", a file, or the name of a fixture.
std::string read_machine(const std::string& machine) {
  std::ostringstream text;
  if (machine == "-") {
    text << std::cin.rdbuf();
  } else if (fs::is_regular_file(machine)) {
    text << std::ifstream(machine).rdbuf();
  } else {
    text << "include " << machine;
  }
  return text.str() + "\n";
}

void write_file(const fs::path& path, const std::string& content) {
  std::ofstream file(path.string(), std::ios::binary);
  file << content << std::flush;
  require(file.good(), "cannot write " + path.string());
}

void write_folder(const fs::path& folder, const Files& files) {
  for (const auto& [name, content] : files) {
    const fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    if (content.starts_with("-> ")) {
      fs::remove(path);
      fs::create_symlink(std::string(after(content, "-> ")), path);
    } else if (!name.ends_with('/')) {
      write_file(path, content);
    }
  }
}

void write_machine(std::string description, const Options& options) {
  const auto form = one_of<Form>(options.form, {{"directory", Form::directory},
                                                {"bundle", Form::bundle},
                                                {"dump", Form::dump},
                                                {"lspci", Form::lspci},
                                                {"lspci-hex", Form::lspci_hex},
                                                {"text", Form::text}});
  for (const std::string& line : options.extra_lines) {
    description += line + "\n";
  }
  const Files files = generate(description, form, fs::absolute(options.machine).parent_path().string());
  if (form == Form::directory || form == Form::text) {
    require(!options.output.empty(), "this form is a folder: name it with -o");
    write_folder(options.output, files);
  } else if (options.output.empty()) {
    std::cout << files.begin()->second;
  } else {
    write_file(options.output, files.begin()->second);
  }
}

// Prints the cause, the code of the first finding, the culprit, whether the files show it, and its address.
void write_job(JobPlan plan, const po::variables_map& given, const std::string& folder) {
  require(!folder.empty(), "a job is a folder: name it with -o");
  plan.hosts = given.contains("hosts") ? std::optional(given["hosts"].as<int>()) : std::nullopt;
  plan.has_nccl_info =
      given.contains("nccl-info") ? std::optional(given["nccl-info"].as<bool>()) : std::nullopt;
  const PlantedJob job = plant_job(plan);
  write_folder(folder, job.files);
  std::cout << fmt::format("{} {} {} {} {}\n", job.cause, job.code.empty() ? "-" : job.code,
                           job.culprit.empty() ? "-" : job.culprit,
                           job.is_culprit_shown ? "shown" : "not-shown", job.address);
}

void run(int argc, char** argv) {
  Options options;
  po::options_description known(
      "Usage: topotriage-generate MACHINE [--as FORM] [-o PATH] [--seed N] [--with LINE]...\n"
      "       topotriage-generate --random SEED [--faults N] [--as FORM] [-o PATH]\n"
      "       topotriage-generate --job SEED [--cause NAME] [--hosts N] [--layout NAME] -o FOLDER\n\n"
      "Builds a synthetic machine or job; fixtures/README.md has the description language.\n\nOptions");
  auto add = known.add_options();
  add("machine", po::value(&options.machine),
      "a description's file, a fixture's name, or - for standard input");
  add("as", po::value(&options.form), "text (the default), directory, bundle, dump, lspci or lspci-hex");
  add("output,o", po::value(&options.output),
      "the file or folder to write; a file defaults to standard output");
  add("seed", po::value<uint64_t>(), "another host name, and other serials and UUIDs");
  add("with", po::value(&options.extra_lines), "one more line of description");
  add("random", po::value<uint64_t>(), "print a random description or, with --as, build it");
  add("faults", po::value<int>(), "the number of faults in a random machine");
  JobPlan job;
  add("job", po::value(&job.seed), "write the output of a job with a planted cause, and print the answer");
  add("cause", po::value(&job.cause),
      fmt::format("of the job's end: {}", fmt::join(job_causes(), ", ")).c_str());
  add("hosts", po::value<int>(), "of the job, each with eight ranks");
  add("layout", po::value(&job.layout), "of its files: one-file, two-streams, by-host or by-rank");
  add("nccl-info", po::value<bool>(), "whether it ran with NCCL_DEBUG=INFO: yes or no");
  add("channels", po::value(&job.channels), "that each rank lists; above 1, it also prints its stack");
  add("steps", po::value(&job.steps), "in each part of its training");
  add("help,h", "show this help");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv)
                .options(known)
                .positional(po::positional_options_description().add("machine", 1))
                .run(),
            given);
  po::notify(given);

  if (given.contains("help")) {
    std::cout << known;
    return;
  }
  if (given.contains("job")) {
    write_job(job, given, options.output);
    return;
  }
  require(given.contains("random") != given.contains("machine"), "give a machine or --random; see --help");
  if (given.contains("seed")) {
    options.extra_lines.push_back(fmt::format("seed {}", given["seed"].as<uint64_t>()));
  }
  if (given.contains("machine")) {
    write_machine(read_machine(options.machine), options);
    return;
  }
  const auto faults = given.contains("faults") ? std::optional(given["faults"].as<int>()) : std::nullopt;
  const std::string description = random_description(given["random"].as<uint64_t>(), faults);
  if (given.contains("as") || given.contains("output")) {
    write_machine(description, options);
  } else {
    std::cout << description;
    for (const std::string& line : options.extra_lines) {
      std::cout << line << "\n";
    }
  }
}

}  // namespace
}  // namespace topotriage::generator

int main(int argc, char** argv) {
  try {
    topotriage::generator::run(argc, argv);
    return std::cout.flush() ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "topotriage-generate: " << error.what() << "\n";
    return 2;
  }
}
