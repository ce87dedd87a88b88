#include "tools/cli/snapshot_input.h"

#include <algorithm>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "analyzer/compare/saved_report.h"
#include "parsers/bundle/input_reader.h"
#include "tools/cli/machine_input.h"
#include "tools/cli/policy_options.h"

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
      policy_(policy_given(arguments)),
      virtualization_(virtualization_given(arguments)) {}

Diagnosis SnapshotLoader::diagnose_input(const std::string& input) const {
  return diagnose(build_machine(read_inputs({input}, {.limits = limits_}), virtualization_), policy_);
}

std::variant<Snapshot, std::vector<InputError>> SnapshotLoader::try_load(const std::string& input) const {
  try {
    if (const std::optional<std::string> report = read_saved_json(input)) {
      return snapshot_of_report(*report);
    }
  } catch (const Failure& failure) {
    return std::vector<InputError>{{failure.type, input, failure.what()}};
  }
  const Diagnosis diagnosis = diagnose_input(input);
  if (!was_anything_read(diagnosis.machine)) {
    return diagnosis.machine.errors;
  }
  return snapshot_of(diagnosis);
}

Snapshot SnapshotLoader::load(const std::string& input) const {
  auto loaded = try_load(input);
  if (const auto* errors = std::get_if<std::vector<InputError>>(&loaded)) {
    throw Failure(errors->front().type,
                  fmt::format("{}: {}", errors->front().source, errors->front().message));
  }
  return std::get<Snapshot>(std::move(loaded));
}

Options snapshot_options() {
  return policy_options() + virtualization_options() + limit_options();
}

std::string read_whole_file(const std::string& path) {
  FileStream stream(path, fail_to_read(path));
  return read_rest(stream, path);
}

std::optional<std::string> read_saved_json(const std::string& path) {
  // Anything else could be read only once.
  if (boost::system::error_code absent; path == "-" || !boost::filesystem::is_regular_file(path, absent)) {
    return std::nullopt;
  }
  FileStream stream(path, fail_to_read(path));
  constexpr size_t head_size = 256;
  return is_saved_report(stream.peek(head_size)) ? std::optional(read_rest(stream, path)) : std::nullopt;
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
