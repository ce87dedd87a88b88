#include "tools/cli/fleet_input.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>

#include "analyzer/compare/saved_report.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"
#include "parsers/formats/host/manifest.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/parallel.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"
#include "tools/cli/snapshot_input.h"

namespace topotriage {
namespace {

struct FleetInput {
  std::string path;
  bool is_link_in_directory = false;
};

bool is_directory_of_machines(const boost::filesystem::path& path) {
  boost::system::error_code absent;
  return is_directory(path, absent) && !exists(path / "sys", absent) &&
         !exists(path / std::string(manifest_name), absent);
}

std::vector<FleetInput> fleet_inputs(const std::vector<std::string>& operands) {
  std::vector<FleetInput> inputs;
  for (const std::string& operand : operands) {
    if (!is_directory_of_machines(operand)) {
      inputs.push_back({operand});
      continue;
    }
    for (const std::string& entry : list_directory(operand)) {
      boost::system::error_code absent;
      inputs.push_back({entry, boost::filesystem::is_symlink(entry, absent)});
    }
  }
  std::ranges::sort(inputs, {}, &FleetInput::path);
  return inputs;
}

std::vector<std::string> expected_hosts(const Arguments& arguments) {
  std::vector<std::string> hosts;
  for (const std::string& path : arguments.values("nodes")) {
    const std::string content = read_whole_file(path);
    std::string_view text = content;
    consume(text, "\ufeff");
    if (text.find('\0') != std::string_view::npos) {
      throw Failure(ErrorType::usage,
                    fmt::format("--nodes {}: it is binary or UTF-16; save it as UTF-8", path));
    }
    size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      auto names = expand_hostlist(before(line, "#"), most_hosts_in_list - hosts.size());
      if (!names) {
        throw Failure(
            ErrorType::usage,
            fmt::format(
                "--nodes {}, line {}: write names or hostlists such as gpu[1-3,07], for at most {} hosts",
                path, number, most_hosts_in_list));
      }
      std::ranges::move(*names, std::back_inserter(hosts));
    }
  }
  return hosts;
}

std::variant<std::vector<Snapshot>, std::vector<InputError>> load_fleet_input(const FleetInput& input,
                                                                              const SnapshotLoader& loader) {
  if (input.is_link_in_directory) {
    return std::vector<InputError>{{ErrorType::input_unreadable, input.path,
                                    "links in a directory are not followed; name it on the command line"}};
  }
  try {
    return loader.try_load(input.path);
  } catch (const std::exception& error) {
    return std::vector<InputError>{{ErrorType::input_unreadable, input.path, error.what()}};
  }
}

Fleet load_fleet(const std::vector<FleetInput>& inputs, const SnapshotLoader& loader,
                 const FleetOptions& options, const std::vector<std::string>& hosts) {
  FleetBuilder builder(inputs.size(), options);
  run_in_parallel(inputs.size(), "machines", [&](size_t position) {
    auto loaded = load_fleet_input(inputs[position], loader);
    if (auto* errors = std::get_if<std::vector<InputError>>(&loaded)) {
      builder.add_unread(position, inputs[position].path, std::move(*errors));
      return;
    }
    for (Snapshot& snapshot : std::get<std::vector<Snapshot>>(loaded)) {
      builder.add(position, inputs[position].path, std::move(snapshot));
    }
  });
  return builder.finish(hosts);
}

// A file is read once only, since it may be a pipe.
FleetRun run_in_file(const std::string& path, const SnapshotLoader& loader, const FleetOptions& options) {
  const std::variant<Diagnosis, std::string> content = loader.read(path);
  std::vector<Snapshot> snapshots;
  if (const std::string* report = std::get_if<std::string>(&content)) {
    if (std::optional<FleetRun> machines = machines_of_fleet_report(*report)) {
      return std::move(*machines);
    }
    snapshots = snapshots_of_report(*report);
  } else if (const Diagnosis& diagnosis = std::get<Diagnosis>(content);
             was_anything_read(diagnosis.machine)) {
    snapshots = snapshots_of(diagnosis);
  } else {
    throw Failure(diagnosis.machine.errors.at(0).type, diagnosis.machine.errors.at(0).message);
  }
  FleetBuilder builder(1, options);
  for (Snapshot& snapshot : snapshots) {
    builder.add(0, path, std::move(snapshot));
  }
  return builder.finish().machines;
}

// An earlier run that is lost would make every fault look new, so it stops this one.
FleetRun earlier_run(const std::string& path, const SnapshotLoader& loader, const FleetOptions& options) {
  try {
    FleetRun run = is_directory_of_machines(path)
                       ? load_fleet(fleet_inputs({path}), loader, options, {}).machines
                       : run_in_file(path, loader, options);
    if (is_directory_of_machines(path) && std::ranges::none_of(run, &FleetMachine::was_read)) {
      throw Failure(ErrorType::input_unrecognized,
                    "it holds no machine; name the JSON of each run by itself");
    }
    return run;
  } catch (const Failure& failure) {
    throw Failure(failure.type, fmt::format("--previous {}: {}", path, failure.what()));
  }
}

}  // namespace

Fleet read_fleet(const Arguments& arguments, bool keeps_details) {
  const SnapshotLoader loader(arguments);
  const std::vector<FleetInput> inputs = fleet_inputs(arguments.operands);
  const std::vector<std::string> hosts = expected_hosts(arguments);
  if (inputs.empty() && hosts.empty()) {
    throw Failure(ErrorType::usage,
                  "no machines: give bundles or saved reports, or a directory that holds them");
  }
  FleetOptions options{.policy = policy_given(arguments, rulebook_given(arguments))};
  if (arguments.has("baseline")) {
    options.baseline = FleetBaseline{arguments.value("baseline"), loader.load(arguments.value("baseline"))};
  }
  std::vector<FleetRun> earlier;
  for (const std::string& path : arguments.values("previous")) {
    earlier.push_back(earlier_run(path, loader, options));
  }
  options.keeps_details = keeps_details;
  Fleet fleet = load_fleet(inputs, loader, options, hosts);
  if (!earlier.empty()) {
    fleet.history = history_of(earlier, fleet.machines);
  }
  return fleet;
}

}  // namespace topotriage
