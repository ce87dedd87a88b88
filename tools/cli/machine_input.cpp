#include "tools/cli/machine_input.h"

#include <algorithm>
#include <array>

#include "analyzer/pipeline/analyze.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/time_stamp.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"
#include "tools/cli/site_rules.h"

namespace topotriage {
namespace {

constexpr std::array every_limit = {&Limits::nesting,   &Limits::members, &Limits::line_bytes,
                                    &Limits::expansion, &Limits::events,  &Limits::hosts,
                                    &Limits::records};

// `time_of_day` completes a date that has no time.
std::optional<Moment> bound_given(const Arguments& arguments, const std::string& flag,
                                  std::string_view time_of_day) {
  if (!arguments.has(flag)) {
    return std::nullopt;
  }
  constexpr size_t date_size = 10;
  constexpr size_t minutes_end = 16;
  std::string text = arguments.value(flag);
  if (text.size() == date_size) {
    text += time_of_day;
  } else if (text.size() == minutes_end || (text.size() > minutes_end && text[minutes_end] != ':')) {
    text.insert(minutes_end, ":00");
  }
  std::string_view rest = text;
  Moment when;
  if (!consume_iso_time(rest, when) || !rest.empty() || !when.local) {
    throw Failure(ErrorType::usage, fmt::format("--{} {}: write the time as 2026-03-02, 2026-03-02T14:30 or "
                                                "2026-03-02T14:30:00+01:00",
                                                flag, arguments.value(flag)));
  }
  return when;
}

}  // namespace

Options window_options() {
  return {{"since", "TIME", "leave out log lines dated before TIME, such as 2026-03-02T14:30Z"},
          {"until", "TIME", "leave out log lines dated after TIME"}};
}

TimeWindow window_given(const Arguments& arguments) {
  const TimeWindow window{.since = bound_given(arguments, "since", "T00:00:00"),
                          .until = bound_given(arguments, "until", "T23:59:59.999999")};
  if (window.since && window.until && wall_seconds_between(*window.since, *window.until) < 0.0) {
    throw Failure(ErrorType::usage, "--since is later than --until");
  }
  return window;
}

Options limit_options() {
  const Limits defaults;
  Options options;
  for (const auto member : every_limit) {
    const Limit& limit = defaults.*member;
    options.push_back(
        {std::string(limit.flag), "N", fmt::format("allow N {} ({})", limit.unit, limit.value)});
  }
  return options;
}

Limits limits_given(const Arguments& arguments) {
  Limits limits;
  for (const auto member : every_limit) {
    Limit& limit = limits.*member;
    const auto value =
        parse_integer<int64_t>(arguments.value(std::string(limit.flag), std::to_string(limit.value)));
    if (!value || *value < 1) {
      throw Failure(ErrorType::usage, fmt::format("--{} takes a whole number above 0", limit.flag));
    }
    limit.value = static_cast<uint64_t>(*value);
  }
  return limits;
}

Options virtualization_options() {
  return {{"virt", "", "the machine is to host VMs with passed-through devices"},
          {"no-virt", "", "it is not; with neither, this is inferred from ATS on the NICs"}};
}

std::optional<bool> virtualization_given(const Arguments& arguments) {
  if (arguments.has("virt") && arguments.has("no-virt")) {
    throw Failure(ErrorType::usage, "give --virt or --no-virt, not both");
  }
  return arguments.has("virt") || arguments.has("no-virt") ? std::optional(arguments.has("virt"))
                                                           : std::nullopt;
}

Facts read_facts(const std::vector<std::string>& inputs, const Arguments& arguments) {
  if (inputs.empty()) {
    throw Failure(ErrorType::usage,
                  "no input: give a file, an archive, a directory, or - for standard input");
  }
  Progress progress;
  const auto show_progress = [&](uint64_t bytes) {
    progress.show(fmt::format("read {} MB", bytes / 1'000'000));
  };
  return read_inputs(inputs, {.limits = limits_given(arguments),
                              .window = window_given(arguments),
                              .rulebook = &rulebook_given(arguments),
                              .on_progress = show_progress});
}

Machine read_machine(const std::vector<std::string>& inputs, const Arguments& arguments) {
  const std::optional<bool> virtualization = virtualization_given(arguments);
  return only_machine(read_facts(inputs, arguments), virtualization);
}

bool was_anything_read(const Machine& machine) {
  return std::ranges::any_of(machine.sources, [](const Source& source) { return !source.formats.empty(); });
}

void complain_about(const std::vector<InputError>& errors) {
  for (const InputError& error : errors) {
    complain(fmt::format("{}: {}: {}", to_string(error.type), error.source, error.message));
  }
}

}  // namespace topotriage
