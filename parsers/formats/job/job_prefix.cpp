#include "parsers/formats/job/job_prefix.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"
#include "parsers/formats/log/time_stamp.h"

namespace topotriage {
namespace {

// Each consume_ function drops one prefix from `line.text` and notes what it says, or changes nothing.

constexpr auto job_host_characters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 128; ++c) {
    const auto letter = static_cast<char>(c);
    table.at(c) = is_letter(letter) || is_digit(letter) || c == '-' || c == '.' || c == '_';
  }
  return table;
}();

constexpr auto is_job_host_character = [](char c) { return job_host_characters[static_cast<uint8_t>(c)]; };

std::optional<int> consume_label_number(std::string_view& text) {
  constexpr size_t most_digits = 9;
  int value = 0;
  size_t size = 0;
  for (; size < text.size() && size < most_digits && is_digit(text[size]); ++size) {
    value = (value * 10) + (text[size] - '0');
  }
  text.remove_prefix(size);
  return size > 0 ? std::optional(value) : std::nullopt;
}

bool consume_past_bracket(std::string_view& text) {
  constexpr size_t longest_prefix = 160;
  const size_t end = text.substr(0, longest_prefix).find(']');
  if (end == std::string_view::npos) {
    return false;
  }
  text.remove_prefix(end + 1);
  return true;
}

// "17:40:34", on a day of no known year. A stamp that has a year says more, and stays.
bool consume_clock_of_day(std::string_view& text, int month, int day, Moment& when) {
  std::chrono::seconds time{};
  for (const std::string_view separator : {" ", ":", ":"}) {
    const std::optional<int> field = consume(text, separator) ? consume_label_number(text) : std::nullopt;
    if (!field) {
      return false;
    }
    time = (time * 60) + std::chrono::seconds(*field);
  }
  const std::chrono::year_month_day date = stand_in_year / month / day;
  if (date.ok() && time < std::chrono::days(1) && !when.has_year) {
    when.local = std::chrono::local_days(date) + time;
  }
  return true;
}

// "E817 17:40:34.227531918 ProcessGroupNCCL.cpp:1515]", and in old versions "E ProcessGroupNCCL.cpp:916]".
// torchrun writes the first form with no opening bracket.
bool consume_glog_header(std::string_view rest, JobLine& line) {
  if (rest.size() < 2 || !contains("IWEF", rest.substr(0, 1))) {
    return false;
  }
  rest.remove_prefix(1);
  Moment when = line.when;
  const std::optional<int> date = consume_label_number(rest);
  const bool is_header = date ? consume_clock_of_day(rest, *date / 100 % 100, *date % 100, when)
                              : rest.starts_with(' ') && contains(rest.substr(0, 40), ".cpp:");
  if (!is_header || !consume_past_bracket(rest)) {
    return false;
  }
  line.when = when;
  line.text = rest;
  return true;
}

// "[1,12]<stdout>:" from Open MPI, and "[0] " from MPICH. PyTorch also starts a sentence with a list of
// ranks.
bool consume_mpi_label(std::string_view rest, JobLine& line) {
  std::optional<int> task = consume_label_number(rest);
  if (consume(rest, ",")) {
    task = consume_label_number(rest);
    if (!task || (!consume(rest, "]<stdout>:") && !consume(rest, "]<stderr>:"))) {
      return false;
    }
  } else if (!consume(rest, "] ") || rest.starts_with("finished ") || rest.starts_with("joined ")) {
    return false;
  }
  line.task = task;
  line.is_task_a_rank = true;
  line.text = rest;
  return true;
}

// "[2026-04-22 21:34:20]", in which SGLang adds " TP5".
bool consume_bracketed_date(std::string_view rest, JobLine& line) {
  Moment when = line.when;
  if (!consume_iso_time(rest, when)) {
    return false;
  }
  std::string_view tensor_rank = after(before(rest, "]"), "TP");
  if (!consume_past_bracket(rest)) {
    return false;
  }
  if (const std::optional<int> rank = consume_label_number(tensor_rank)) {
    line.local_rank = rank;
  }
  line.when = when;
  line.text = rest;
  return true;
}

// "[rank3]:", torchrun's "[default3]:", Open MPI's "[node53:87537]" and vLLM's "[executor.py:527]".
bool consume_bracketed_name(std::string_view rest, JobLine& line) {
  const std::string_view name = consume_while(rest, is_job_host_character);
  if (consume(rest, "]:")) {
    std::string_view digits = name;
    const std::string_view role = consume_while(digits, [](char c) { return !is_digit(c); });
    const std::optional<int> number = consume_label_number(digits);
    if (!number || role.empty() || !digits.empty()) {
      return false;
    }
    (role == "rank" ? line.rank : line.local_rank) = number;
    line.is_from_library |= role == "rank";
  } else if (consume(rest, ":") && consume_label_number(rest) && consume(rest, "]")) {
    const bool is_file = name.ends_with(".py") || name.ends_with(".cc") || name.ends_with(".cpp") ||
                         name.ends_with(".c") || name.ends_with(".go");
    line.host = is_file || std::ranges::all_of(name, is_digit) ? line.host : name;
  } else {
    return false;
  }
  line.text = rest;
  return true;
}

bool consume_bracketed_label(JobLine& line) {
  std::string_view rest = line.text.substr(1);
  if (rest.empty()) {
    return false;
  }
  if (is_digit(rest.front())) {
    return consume_mpi_label(rest, line) || consume_bracketed_date(rest, line) ||
           consume_bracketed_name(rest, line);
  }
  if (is_upper(rest.front()) && consume_glog_header(rest, line)) {
    return true;
  }
  if (consume(rest, "pod/")) {
    const std::string_view pod = consume_while(rest, is_job_host_character);
    if (!consume_past_bracket(rest)) {
      return false;
    }
    line.host = pod;
    line.text = rest;
    return true;
  }
  return consume_bracketed_name(rest, line);
}

// "(Worker[rank=31] pid=336, ip=10.99.48.129)" from Ray, "(VllmWorker rank=0 pid=223)" from vLLM.
bool consume_worker_label(JobLine& line) {
  constexpr size_t longest_label = 160;
  const std::string_view start = line.text.substr(0, longest_label);
  const size_t end = start.find(')', start.find("pid="));
  if (end == std::string_view::npos) {
    return false;
  }
  const std::string_view label = start.substr(0, end);
  std::string_view rank = after(label, "rank=");
  if (const std::optional<int> number = consume_label_number(rank)) {
    line.rank = number;
  }
  if (const std::string_view address = after(label, "ip="); !address.empty()) {
    line.host = address;
  }
  line.is_from_library = true;
  line.text.remove_prefix(end + 1);
  return true;
}

void note_nccl_level(JobLine& line) {
  const bool is_info = line.text.starts_with("NCCL INFO ") || line.text.starts_with("INFO ");
  line.nccl_level = is_info ? NcclLevel::info : NcclLevel::warn;
  line.is_from_library = true;
}

// "812:901 [3] ", after the host. People mask the numbers.
bool consume_nccl_process(std::string_view rest, std::string_view host, JobLine& line) {
  const std::optional<int> process = consume_label_number(rest);
  consume_while(rest, [](char c) { return is_digit(c) || c == ':' || c == 'x' || c == 'X'; });
  if (!consume(rest, " [")) {
    return false;
  }
  consume(rest, "-");
  const std::optional<int> device = consume_label_number(rest);
  if (!device || !consume(rest, "] ")) {
    return false;
  }
  line.host = host;
  line.process = process;
  line.cuda_device = device;
  line.text = rest;
  note_nccl_level(line);
  return true;
}

// "Fri Aug 11 12:31:45 2023", which the next prefix follows with no space.
bool consume_weekday_date(std::string_view rest, JobLine& line) {
  constexpr size_t date_size = 20;
  std::string_view date = rest.substr(0, date_size);
  if (!consume_syslog_time(date, line.when)) {
    return false;
  }
  line.text = rest.substr(static_cast<size_t>(date.data() - rest.data()));
  return true;
}

// "06-26 23:10:17", after vLLM's level.
bool consume_month_and_day(std::string_view rest, JobLine& line) {
  const std::optional<int> month = consume_label_number(rest);
  const std::optional<int> day = consume(rest, "-") ? consume_label_number(rest) : std::nullopt;
  if (!month || !day || !consume_clock_of_day(rest, *month % 100, *day % 100, line.when)) {
    return false;
  }
  line.text = rest;
  return true;
}

// "12: " from srun, "slurmstepd-node1: " and pdsh's "worker-1: ".
bool take_word_label(std::string_view word, JobLine& line) {
  std::string_view digits = word;
  if (const std::optional<int> task = consume_label_number(digits); task && digits.empty()) {
    line.task = task;
    return true;
  }
  if (is_upper(word.front()) || std::ranges::none_of(word, is_digit) || contains(word, "_") ||
      word.ends_with("Error") || word.ends_with("Exception")) {
    return false;
  }
  take_host_label(word, line);
  return true;
}

bool consume_leading_word(JobLine& line) {
  std::string_view rest = line.text;
  const std::string_view word = consume_while(rest, is_job_host_character);
  if (word.empty() || rest.empty()) {
    return false;
  }
  const char separator = rest.front();
  rest.remove_prefix(1);
  if (separator == ':' && !rest.empty() && rest.front() != ' ') {
    if (consume_nccl_process(rest, word, line)) {
      return true;
    }
  } else if (separator == ':') {
    if (!take_word_label(word, line)) {
      return false;
    }
    line.text = rest;
    return true;
  }
  if (is_digit(word.front())) {
    const bool has_date = consume_iso_time(line.text, line.when);
    if (has_date) {
      consume(line.text, ":");
    }
    return has_date;
  }
  if (separator != ' ' || !is_upper(word.front())) {
    return false;
  }
  if (word == "NCCL" && (rest.starts_with("INFO ") || rest.starts_with("WARN "))) {
    note_nccl_level(line);
    return true;
  }
  if (word == "ERROR" || word == "INFO" || word == "WARNING") {
    return consume_month_and_day(rest, line);
  }
  return word.size() == 3 ? consume_weekday_date(rest, line)
                          : word.size() == 5 && consume_glog_header(line.text, line);
}

bool consume_job_label(JobLine& line) {
  switch (line.text.front()) {
    case '[':
      return consume_bracketed_label(line);
    case '(':
      return consume_worker_label(line);
    default:
      return consume_leading_word(line);
  }
}

// Where "host:812:901 [3] " begins, going back from one of NCCL's levels.
size_t start_of_nccl_prefix(std::string_view lead) {
  for (size_t device = lead.rfind(" ["); device != std::string_view::npos && device > 0;
       device = lead.rfind(" [", device - 1)) {
    size_t start = device;
    for (int colons = 0; start > 0; --start) {
      const char c = lead[start - 1];
      colons += c == ':' ? 1 : 0;
      if (colons > 2 || (c != ':' && !is_job_host_character(c))) {
        break;
      }
    }
    if (split_job_prefix(lead.substr(start)).cuda_device) {
      return start;
    }
  }
  return 0;
}

}  // namespace

void take_host_label(std::string_view label, JobLine& line) {
  std::string_view rest = label;
  if (const std::optional<int> rank = consume(rest, "rank") ? parse_integer(rest) : std::nullopt) {
    line.rank = rank;
  } else if (!label.empty() && label != "srun" && label != "slurmstepd" && label != "error") {
    consume(label, "slurmstepd-");
    line.host = label;
  }
}

JobLine split_job_prefix(std::string_view line) {
  JobLine parts{.text = trim_left(line)};
  while (!parts.text.empty() && parts.nccl_level == NcclLevel::none && consume_job_label(parts)) {
    parts.text = trim_left(parts.text);
    parts.has_prefix = true;
  }
  return parts;
}

size_t start_of_spliced_line(std::string_view text, size_t end) {
  constexpr size_t longest_lead = 400;
  const size_t skipped = end > longest_lead ? end - longest_lead : 0;
  const std::string_view lead = text.substr(skipped, end - skipped);
  size_t start = contains(lead, "] ") && contains(lead, ":") ? start_of_nccl_prefix(lead) : 0;
  if (const size_t rank = lead.rfind("[rank");
      rank != std::string_view::npos && rank > start && split_job_prefix(lead.substr(rank)).rank) {
    start = rank;
  }
  return start == 0 ? 0 : skipped + start;
}

}  // namespace topotriage
