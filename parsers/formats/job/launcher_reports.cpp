#include "parsers/formats/job/launcher_reports.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/log/time_stamp.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

Moment torchrun_time(std::string_view value) {
  std::string stamp(value);
  std::ranges::replace(stamp, '_', ' ');
  std::string_view rest = stamp;
  Moment when;
  consume_iso_time(rest, when);
  return when;
}

struct ExitStatus {
  Event event;
  int signal = 0;
  std::string_view words;  // of srun, mpirun and the shell
};

constexpr auto exit_statuses = std::to_array<ExitStatus>({
    {event::rank_aborted, 6, "Aborted"},
    {event::rank_bus_error, 7, "Bus error"},
    {event::rank_killed, 9, "Killed"},
    {event::rank_segfault, 11, "Segmentation fault"},
    {event::rank_terminated, 15, "Terminated"},
    {event::job_interrupted, 2, "Interrupt"},
    {event::job_interrupted, 1, "Hangup"},
});

}  // namespace

Event event_of_exit_status(std::string_view status) {
  constexpr int shell_offset = 128;
  const std::optional<int> number = parse_integer(status);
  for (const ExitStatus& known : exit_statuses) {
    if (status == known.words || number == -known.signal || number == shell_offset + known.signal) {
      return known.event;
    }
  }
  return number ? event::rank_exited : event::rank_signalled;
}

bool TorchrunSummary::read(const JobLine& parts, const Line& line, JobRecorder& job) {
  std::string_view value = parts.text;
  const std::string_view key = consume_while(value, is_lower);
  if ((key != "time" && key != "host" && key != "rank" && key != "exitcode") || !value.starts_with(' ')) {
    return false;
  }
  value = trim_left(value);
  if (!consume(value, ": ") || !job.has_room_for(entries_.size())) {
    return false;
  }
  const std::pair writer(std::string(parts.host), parts.task.value_or(-1));
  Entry& entry = entries_[writer];
  if (key == "time") {
    entry.when = torchrun_time(value);
    return entry.when.local.has_value();
  }
  if (key == "host") {
    entry.is_interleaved |= !entry.host.empty() && entry.host != before(value, " ");
    entry.host = before(value, " ");
    return true;
  }
  if (key == "rank") {
    entry.is_interleaved |= entry.rank.has_value();
    entry.rank = parse_integer(before(value, " "));
    entry.local_rank = parse_integer(before(after(value, "(local_rank: "), ")"));
    return entry.rank.has_value();
  }
  if (!contains(value, "(pid: ")) {
    return false;
  }
  record(entry.is_interleaved ? Entry{} : entry, before(value, " "), parts, line, job);
  entries_.erase(writer);
  return true;
}

void TorchrunSummary::record(const Entry& entry, std::string_view status, const JobLine& parts,
                             const Line& line, JobRecorder& job) {
  constexpr int most_ranks_on_host = 64;
  JobLine subject{.host = entry.host.empty() ? parts.host : entry.host,
                  .local_rank = entry.local_rank,
                  .task = parts.task,
                  .when = entry.when};
  for (int local = std::min(entry.local_rank.value_or(0), most_ranks_on_host); entry.rank && local >= 0;
       --local) {
    subject.rank = std::max(0, *entry.rank - local);
    job.see_labels(subject);
  }
  job.log().is_output = true;
  job.see_end();
  job.record(event_of_exit_status(status), subject, line, std::array{Capture{"status", status}});
}

void place_srun_tasks(std::string_view host, std::string_view tasks, JobRecorder& job) {
  constexpr int most_tasks_on_host = 1024;
  for (const std::string_view range : split(tasks, ',')) {
    const std::optional<int> first = parse_integer(before(range, "-"));
    const int more = first ? parse_integer(after(range, "-")).value_or(*first) - *first : -1;
    for (int step = 0; step <= std::min(more, most_tasks_on_host); ++step) {
      job.see_labels({.host = host, .task = *first + step});
    }
  }
}

}  // namespace topotriage
