#include "parsers/facts/hostlist.h"

#include <random>
#include <set>

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace topotriage {
namespace {

using ListedHosts = std::vector<std::string>;

}  // namespace

TEST_CASE("a hostlist expands in the order written, with its padding") {
  CHECK(expand_hostlist("gpu[1-3,07]") == ListedHosts{"gpu1", "gpu2", "gpu3", "gpu07"});
  CHECK(expand_hostlist("n[099-100]-ib, login\r\n") == ListedHosts{"n099-ib", "n100-ib", "login"});
  CHECK(expand_hostlist("r[1-2]t[8-9]") == ListedHosts{"r1t8", "r1t9", "r2t8", "r2t9"});
  CHECK(expand_hostlist("10.0.0.[9-10]") == ListedHosts{"10.0.0.9", "10.0.0.10"});
  CHECK(expand_hostlist(" , ") == ListedHosts{});
}

TEST_CASE("a hostlist that is malformed or too long expands to nothing") {
  for (const char* list : {"n[1-3", "n1-3]", "n[]", "n[3-1]", "n[a-c]", "n[1-]", "n[[1]]", "n[1-999999999]",
                           "n[0-18446744073709551615]", "a[1-2000]b[1-2000]"}) {
    CHECK_MESSAGE(!expand_hostlist(list), list);
  }
  CHECK(expand_hostlist("a[1-2],b", 3));
  CHECK_FALSE(expand_hostlist("a[1-2],b,c", 3));
}

TEST_CASE("host names fold into ranges") {
  CHECK(compress_hostlist(*expand_hostlist("gpu[001-127]")) == "gpu[001-127]");
  CHECK(compress_hostlist({"n10", "n9", "n9", "n12", "login", "m1"}) == "login,m1,n[9-10,12]");
  CHECK(compress_hostlist({"a1.dc2.example", "a2.dc2.example"}) == "a[1-2].dc2.example");
  CHECK(compress_hostlist({"10.0.0.1", "10.0.0.2"}) == "10.0.0.[1-2]");
  CHECK(compress_hostlist({}).empty());
}

TEST_CASE("any set of host names survives folding and expanding") {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    std::set<std::string> names = {"n"};
    for (int count = 0; count < 60; ++count) {
      const auto number = random() % 20 + (round % 2 == 0 ? 0 : 90);
      const auto width = random() % 3 + 1;
      names.insert(fmt::format("n{:0{}}{}", number, width, random() % 4 == 0 ? "-ib" : ""));
    }
    const ListedHosts again = expand_hostlist(compress_hostlist({names.begin(), names.end()})).value();
    CHECK(again.size() == names.size());
    CHECK(std::set(again.begin(), again.end()) == names);
  }
}

TEST_CASE("a host is known by its short name, and an address by all of it") {
  CHECK(is_same_host("gpu7", "GPU7.east.example"));
  CHECK_FALSE(is_same_host("gpu7.west.example", "gpu7.east.example"));
  CHECK_FALSE(is_same_host("10.0.0.1", "10.0.0.2"));
  CHECK_FALSE(is_same_host("10", "10.0.0.2"));
}

}  // namespace topotriage
