#include "tools/cli/snapshot_input.h"

#include <algorithm>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/exception.hpp>
#include <boost/filesystem/operations.hpp>

#include "analyzer/compare/saved_report.h"
#include "analyzer/pipeline/analyze.h"
#include "parsers/facts/text.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/policy_options.h"
#include "tools/cli/site_rules.h"

namespace topotriage {
namespace {

std::string read_rest(ByteStream& stream, const std::string& path) {
  constexpr size_t largest_file = size_t{256} << 20;
  std::string text;
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    text += block;
    if (text.size() > largest_file) {
      throw Failure(ErrorType::limit_exceeded, path + " is over 256 MB, which no report or list of names is");
    }
  }
  return text;
}

OnError fail_to_read(const std::string& path) {
  return [path](ErrorType type, const std::string& message) { throw Failure(type, path + ": " + message); };
}

}  // namespace

SnapshotLoader::SnapshotLoader(const Arguments& arguments)
    : limits_(limits_given(arguments)),
      rulebook_(&rulebook_given(arguments)),
      policy_(policy_given(arguments, rulebook_given(arguments))),
      virtualization_(virtualization_given(arguments)) {}

std::variant<Diagnosis, std::string> SnapshotLoader::read(const std::string& input) const {
  size_t reports = 0;
  std::string report;
  const auto keep_report = [&](const Member& member, ByteStream& content) {
    if (base_name(member.path) != record_name) {
      ++reports;
      report = read_rest(content, member.source);
    }
  };
  Facts facts =
      read_inputs({input}, {.limits = limits_, .rulebook = rulebook_, .on_saved_report = keep_report});
  const bool is_damaged = std::ranges::any_of(
      facts.errors, [](const InputError& error) { return error.type != ErrorType::input_unrecognized; });
  if (reports == 0 || facts.anything_recognized() || is_damaged) {
    return analyze(std::move(facts), {.virtualization = virtualization_, .policy = policy_});
  }
  if (reports > 1) {
    throw Failure(ErrorType::input_mixed,
                  fmt::format("it holds {} saved reports; give each by itself", reports));
  }
  return report;
}

std::variant<std::vector<Snapshot>, std::vector<InputError>> SnapshotLoader::try_load(
    const std::string& input) const {
  try {
    const std::variant<Diagnosis, std::string> content = read(input);
    if (const std::string* report = std::get_if<std::string>(&content)) {
      return snapshots_of_report(*report);
    }
    const Diagnosis& diagnosis = std::get<Diagnosis>(content);
    if (!was_anything_read(diagnosis.machine)) {
      return diagnosis.machine.errors;
    }
    return snapshots_of(diagnosis);
  } catch (const Failure& failure) {
    return std::vector<InputError>{{failure.type, input, failure.what()}};
  }
}

std::vector<Snapshot> SnapshotLoader::load_hosts(const std::string& input) const {
  auto loaded = try_load(input);
  if (const auto* errors = std::get_if<std::vector<InputError>>(&loaded)) {
    throw Failure(errors->front().type,
                  fmt::format("{}: {}", errors->front().source, errors->front().message));
  }
  return std::get<std::vector<Snapshot>>(std::move(loaded));
}

Snapshot SnapshotLoader::load(const std::string& input) const {
  const std::vector<Snapshot> snapshots = load_hosts(input);
  const Snapshot* machine = snapshots.size() == 1 ? &snapshots.front() : only_shown_host(snapshots);
  if (machine == nullptr) {
    throw Failure(ErrorType::input_mixed,
                  fmt::format("{} shows {} hosts, where one machine is needed", input, snapshots.size()));
  }
  return *machine;
}

Options snapshot_options() {
  return policy_options() + rules_options() + virtualization_options() + limit_options();
}

std::string read_whole_file(const std::string& path) {
  FileStream stream(path, fail_to_read(path));
  return read_rest(stream, path);
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> entries;
  try {
    for (const auto& entry : boost::filesystem::directory_iterator(path)) {
      if (!entry.path().filename().string().starts_with('.')) {
        entries.push_back(entry.path().string());
      }
    }
  } catch (const boost::filesystem::filesystem_error& error) {
    throw Failure(ErrorType::input_unreadable, fmt::format("{}: {}", path, error.code().message()));
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace topotriage
