#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Host names, and lists of them in the notation of Slurm and pdsh: "gpu[001-127,130],login1".
namespace topotriage {

inline constexpr size_t most_hosts_in_list = 1'000'000;

// The names in the order written. Commas and white space part them, and a name may have several brackets.
// Nothing if the list is malformed or stands for more than `most` names.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view list,
                                                        size_t most = most_hosts_in_list);

// Sorted, each name once, with the last number of each name folded into ranges.
std::string compress_hostlist(const std::vector<std::string>& names);

// In lower case and without its domain. An IP address stays whole.
std::string short_host_name(std::string_view name);

// "gpu7" is "GPU7.east.example", which is not "gpu7.west.example".
bool is_same_host(std::string_view one, std::string_view other);

}  // namespace topotriage
