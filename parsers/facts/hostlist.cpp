#include "parsers/facts/hostlist.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

using HostNames = std::vector<std::string>;

constexpr size_t longest_host_name = 253;
constexpr size_t longest_host_number = 18;

bool parts_host_names(char c) {
  return c == ',' || is_space(c);
}

// "1", "2", "07" for "1-2,07". A range is padded to the width of its first number.
std::optional<HostNames> expand_host_ranges(std::string_view ranges, size_t most) {
  HostNames numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view first_text = trim(before(range, "-"));
    const auto first = parse_integer<uint64_t>(first_text);
    const auto last = contains(range, "-") ? parse_integer<uint64_t>(trim(after(range, "-"))) : first;
    if (!first || !last || *last < *first || *last - *first >= most - numbers.size() ||
        first_text.size() > longest_host_number) {
      return std::nullopt;
    }
    for (uint64_t step = 0; step <= *last - *first; ++step) {
      numbers.push_back(fmt::format("{:0{}}", *first + step, first_text.size()));
    }
  }
  return numbers;
}

// The texts that the next bracket, or the next run of plain characters, stands for.
std::optional<HostNames> consume_host_piece(std::string_view& list, size_t most) {
  if (consume(list, "[")) {
    const std::string_view ranges = consume_while(list, [](char c) { return c != ']'; });
    return consume(list, "]") ? expand_host_ranges(ranges, most) : std::nullopt;
  }
  const std::string_view plain =
      consume_while(list, [](char c) { return c != '[' && c != ']' && !parts_host_names(c); });
  return plain.empty() || most == 0 ? std::nullopt : std::optional(HostNames{std::string(plain)});
}

std::optional<HostNames> consume_host_pattern(std::string_view& list, size_t most) {
  HostNames names = {""};
  while (!list.empty() && !parts_host_names(list.front())) {
    const std::optional<HostNames> endings = consume_host_piece(list, most / names.size());
    if (!endings || names.back().size() + endings->back().size() > longest_host_name) {
      return std::nullopt;
    }
    HostNames longer;
    for (const std::string& name : names) {
      for (const std::string& ending : *endings) {
        longer.push_back(name + ending);
      }
    }
    names = std::move(longer);
  }
  return names;
}

// Ordered by width first, so that "9" is followed by "10", and "09" by "10" too.
struct HostNumber {
  size_t width = 0;
  uint64_t value = 0;

  auto operator<=>(const HostNumber&) const = default;

  std::string text() const { return fmt::format("{:0{}}", value, width); }
};

std::string fold_host_numbers(const std::set<HostNumber>& numbers) {
  HostNames ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const HostNumber first = *next;
    HostNumber last = first;
    for (++next; next != numbers.end() && next->text() == HostNumber{first.width, last.value + 1}.text();
         ++next) {
      last = *next;
    }
    ranges.push_back(first == last ? first.text() : first.text() + "-" + last.text());
  }
  return numbers.size() == 1 ? ranges.front() : fmt::format("[{}]", fmt::join(ranges, ","));
}

}  // namespace

std::optional<std::vector<std::string>> expand_hostlist(std::string_view list, size_t most) {
  HostNames names;
  for (consume_while(list, parts_host_names); !list.empty(); consume_while(list, parts_host_names)) {
    std::optional<HostNames> more = consume_host_pattern(list, most - names.size());
    if (!more) {
      return std::nullopt;
    }
    std::ranges::move(*more, std::back_inserter(names));
  }
  return names;
}

std::string compress_hostlist(const std::vector<std::string>& names) {
  constexpr std::string_view digits = "0123456789";
  constexpr size_t none = std::string_view::npos;
  // By what precedes the number, whether there is one, and what follows it.
  std::map<std::tuple<std::string_view, bool, std::string_view>, std::set<HostNumber>> families;
  for (const std::string_view name : names) {
    // A number in the domain does not count hosts.
    const std::string_view own_part = is_ip_address(name) ? name : before(name, ".");
    const size_t last = own_part.find_last_of(digits);
    const size_t start = last == none ? 0 : own_part.find_last_not_of(digits, last) + 1;
    const std::string_view number = last == none ? "" : name.substr(start, last + 1 - start);
    if (number.empty() || number.size() > longest_host_number) {
      families.try_emplace({name, false, ""});
    } else {
      families[{name.substr(0, start), true, name.substr(last + 1)}].insert(
          {number.size(), *parse_integer<uint64_t>(number)});
    }
  }
  HostNames patterns;
  for (const auto& [family, numbers] : families) {
    const auto& [prefix, is_numbered, suffix] = family;
    patterns.push_back(fmt::format("{}{}{}", prefix, is_numbered ? fold_host_numbers(numbers) : "", suffix));
  }
  return fmt::format("{}", fmt::join(patterns, ","));
}

std::string short_host_name(std::string_view name) {
  return to_lower(is_ip_address(name) ? name : before(name, "."));
}

bool is_same_host(std::string_view one, std::string_view other) {
  const std::string_view domain = after(one, ".");
  const std::string_view other_domain = after(other, ".");
  return short_host_name(one) == short_host_name(other) &&
         (domain.empty() || other_domain.empty() || to_lower(domain) == to_lower(other_domain));
}

}  // namespace topotriage
