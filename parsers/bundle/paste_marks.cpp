#include "parsers/bundle/paste_marks.h"

#include <algorithm>
#include <set>

#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"

namespace topotriage {
namespace {

// Markdown's code marks, where they share a line with the output that they open or close. A fence alone on
// its line stays, and so do marks inside a sentence and the branches of an ASCII tree.
void remove_code_marks(std::string_view& line) {
  if (!line.starts_with('`') && !line.ends_with('`')) {
    return;
  }
  std::string_view inner = line;
  consume_while(inner, [](char c) { return c == '`'; });
  inner = inner.substr(0, inner.find_last_not_of('`') + 1);
  if (!contains(inner, "`") && contains(trim(inner), " ") && !inner.starts_with('-')) {
    line = trim_right(inner);
  }
}

// "[pod/name/container] " and "2025-01-17T15:36:15.345059123Z ". Only kubectl writes nanoseconds.
void remove_kubectl_prefix(std::string_view& line) {
  if (line.starts_with("[pod/") && contains(line, "]")) {
    line = after(line, "]");
    consume(line, " ");
  }
  constexpr size_t seconds_end = 19;
  constexpr size_t seventh_decimal = seconds_end + 7;
  if (line.size() > seventh_decimal && line[10] == 'T' && line[seconds_end] == '.' &&
      std::ranges::all_of(line.substr(seconds_end + 1, 7), is_digit)) {
    line = after(line, " ");
  }
}

// "/var/log/kern.log.1:Sep 23 ..." and "kern.log:812:Sep 23 ...".
void remove_grep_prefix(std::string_view& line) {
  std::string_view rest = line;
  const std::string_view name = consume_while(rest, [](char c) { return c != ':' && c != ' '; });
  if (name.empty() || !consume(rest, ":")) {
    return;
  }
  if (std::string_view after_number = rest;
      !consume_while(after_number, is_digit).empty() && consume(after_number, ":")) {
    rest = after_number;
  }
  if (starts_with_time_stamp(rest)) {
    line = rest;
  }
}

// The word before ": ", if it could be a host's name and not a key, a driver or an offset in a hex dump.
std::string_view host_prefix(std::string_view line) {
  const std::string_view word =
      consume_while(line, [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.'; });
  if (word.empty() || (line != ":" && !line.starts_with(": "))) {
    return {};
  }
  const bool is_offset =
      std::ranges::all_of(word, is_digit) ||
      ((word.size() <= 3 || word.starts_with("000")) && std::ranges::all_of(word, is_hex_digit));
  const bool is_key = is_upper(word.front()) &&
                      (std::ranges::none_of(word, is_digit) || word.size() <= 5 || word.starts_with("Lnk") ||
                       word.starts_with("Dev") || word.starts_with("Slt") || word.starts_with("L1"));
  const bool is_driver = word == "kernel" || word == "mlx5" || word == "kern" || word == "systemd" ||
                         word.starts_with("nvidia") || word.starts_with("nv-") || word.starts_with("nvlsm");
  const bool is_of_kernel = word == "mce" || word == "watchdog" || word == "rcu" || word == "sysrq" ||
                            (word.starts_with("nvme") && contains(word.substr(1), "n"));
  const bool is_of_job =
      word == "srun" || word == "slurmstepd" || word.ends_with("Error") || word.ends_with("Exception");
  return is_offset || is_key || is_driver || is_of_kernel || is_of_job ? std::string_view() : word;
}

// "12: " from `srun -l`. A row of a hex dump starts in the same way.
std::optional<int> consume_task_label(std::string_view& line) {
  constexpr size_t most_digits = 5;
  std::string_view rest = line;
  const std::string_view digits = consume_while(rest, is_digit);
  if (digits.empty() || digits.size() > most_digits || (digits.size() > 1 && digits.front() == '0') ||
      (rest != ":" && !rest.starts_with(": "))) {
    return std::nullopt;
  }
  if (rest.size() > 3 && is_hex_digit(rest[2]) && is_hex_digit(rest[3]) && digits.ends_with('0') &&
      digits.size() > 1 && (rest.size() == 4 || rest[4] == ' ')) {
    return std::nullopt;
  }
  line = after(rest, " ");
  return parse_integer(digits);
}

}  // namespace

std::string_view without_mail_quotes(std::string_view line) {
  for (std::string_view rest = trim_left(line); consume(rest, ">"); rest = trim_left(line)) {
    consume(rest, " ");
    line = rest;
  }
  return line;
}

UnmarkedLine remove_paste_marks(std::string_view line, bool is_fan_out) {
  line = without_mail_quotes(line);
  remove_code_marks(line);
  std::string_view unindented = trim_left(line);
  const size_t size_with_prefixes = unindented.size();
  remove_kubectl_prefix(unindented);
  remove_grep_prefix(unindented);

  std::string_view host = host_prefix(unindented);
  if (!host.empty() && (is_fan_out || std::ranges::any_of(host, is_digit))) {
    unindented.remove_prefix(std::min(unindented.size(), host.size() + 2));
  } else {
    host = {};
  }
  const std::optional<int> task = consume_task_label(unindented);
  return {unindented.size() == size_with_prefixes ? line : unindented, host, task};
}

bool is_first_person_prose(std::string_view line) {
  line = trim_left(line);
  const bool has_pronoun = consume(line, "I ") || consume(line, "I'") || consume(line, "We ") ||
                           consume(line, "We'") || consume(line, "My ") || consume(line, "Our ");
  return has_pronoun && !line.empty() && is_lower(line.front());
}

bool looks_like_fan_out(std::string_view lines) {
  constexpr size_t sample_size = 4096;
  size_t all = 0;
  size_t prefixed = 0;
  std::set<std::string_view> plain_words;
  for (std::string_view line : split(lines.substr(0, sample_size), '\n')) {
    line = trim(without_mail_quotes(line));
    const std::string_view host = host_prefix(line);
    all += line.empty() ? 0 : 1;
    // Keys differ from line to line, while a host's name comes back.
    if (!host.empty() &&
        (std::ranges::any_of(host, is_digit) || contains(host, "-") || !plain_words.insert(host).second)) {
      ++prefixed;
    }
  }
  return 2 * prefixed > all;
}

}  // namespace topotriage
