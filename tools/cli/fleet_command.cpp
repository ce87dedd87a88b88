#include <algorithm>
#include <mutex>

#include <boost/filesystem/operations.hpp>

#include "analyzer/report/fleet_report.h"
#include "analyzer/report/html/fleet_page.h"
#include "parsers/facts/text.h"
#include "parsers/formats/host/manifest.h"
#include "tools/cli/output.h"
#include "tools/cli/parallel.h"
#include "tools/cli/policy_options.h"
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

std::vector<FleetInput> fleet_inputs(const Arguments& arguments) {
  std::vector<FleetInput> inputs;
  for (const std::string& operand : arguments.operands) {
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
  const std::string list = arguments.has("nodes") ? read_whole_file(arguments.value("nodes")) : "";
  std::vector<std::string> hosts;
  for (const std::string_view line : split(list, '\n')) {
    for (const std::string_view name : split_words(before(line, "#"))) {
      if (contains(name, "[")) {
        throw Failure(
            ErrorType::usage,
            fmt::format("--nodes takes plain names; expand {} with `scontrol show hostnames`", name));
      }
      hosts.emplace_back(name);
    }
  }
  return hosts;
}

std::variant<Snapshot, std::vector<InputError>> load_fleet_input(const FleetInput& input,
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

Fleet read_fleet(const Arguments& arguments) {
  const SnapshotLoader loader(arguments);
  const std::vector<FleetInput> inputs = fleet_inputs(arguments);
  const std::vector<std::string> hosts = expected_hosts(arguments);
  if (inputs.empty() && hosts.empty()) {
    throw Failure(ErrorType::usage,
                  "no machines: give bundles or saved reports, or a directory that holds them");
  }
  FleetBuilder builder(inputs.size());
  std::mutex builder_mutex;
  run_in_parallel(inputs.size(), "machines", [&](size_t position) {
    auto loaded = load_fleet_input(inputs[position], loader);
    const std::lock_guard lock(builder_mutex);
    if (const Snapshot* snapshot = std::get_if<Snapshot>(&loaded)) {
      builder.add(position, inputs[position].path, *snapshot);
    } else {
      builder.add_unread(position, inputs[position].path,
                         std::get<std::vector<InputError>>(std::move(loaded)));
    }
  });
  return builder.finish(hosts, policy_given(arguments, builtin_rulebook()));
}

std::string render_fleet(const Fleet& fleet, const std::string& format, const Arguments& arguments) {
  if (format == "json") {
    return fleet_json(fleet);
  }
  if (format == "csv") {
    return fleet_csv(fleet);
  }
  if (format == "html") {
    return fleet_html(fleet, builtin_rulebook());
  }
  if (format == "markdown") {
    return fleet_markdown(fleet);
  }
  if (format == "junit") {
    return fleet_junit(fleet, failing_severity(arguments));
  }
  return fleet_text(fleet, terminal_style(arguments), arguments.has("verbose"));
}

int run_fleet(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "csv", "html", "markdown", "junit"});
  const std::optional<Severity> failing = failing_severity(arguments);
  const Fleet fleet = read_fleet(arguments);
  write_output(arguments, render_fleet(fleet, format, arguments));

  if (std::ranges::none_of(fleet.machines, &FleetMachine::was_read)) {
    return exit_cannot_run;
  }
  std::set<int> exit_codes;
  for (const FleetMachine& machine : fleet.machines) {
    exit_codes.insert(exit_code_for(machine.verdict, !machine.errors.empty(), failing));
  }
  return exit_codes.contains(exit_finding) ? exit_finding : *exit_codes.rbegin();
}

}  // namespace

Command fleet_command() {
  const Options own = {
      {"format", "FORMAT", "text (the default), json, csv, html, markdown or junit"},
      {"nodes", "FILE", "host names that should be among the inputs; the others never answered"},
      {"verbose,v", "", "name every machine and every outlier"}};
  return {"fleet", "INPUT...", "Group many machines by root cause, and find the odd ones",
          own + output_options() + fail_on_options() + snapshot_options(), run_fleet};
}

}  // namespace topotriage
