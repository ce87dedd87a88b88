// Whatever a fault is wrapped in, and whatever healthy output lies beside it, the verdict is not clean.
#include <algorithm>
#include <fstream>
#include <iterator>
#include <random>
#include <set>
#include <sstream>

#include <boost/filesystem/directory.hpp>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"
#include "tests/support/machines.h"
#include "tests/support/wrappers.h"

namespace topotriage {
namespace {

constexpr unsigned all_clear_seed = 1;

// Each is clean by itself, and disproves no fault: a working ibstat or a GPU's model can rightly do that.
const std::vector<std::string>& healthy_companions() {
  static const std::vector<std::string> companions = {
      fixture_files("hgx-h100").at("nvidia-smi-topo.txt"),
      "GPU 0: NVIDIA Graphics Device (UUID: GPU-5269b708-678a-b1a8-60f0-c90406537486)\n"
      "\t Link 0: 26.562 GB/s\n\t Link 1: 26.562 GB/s\n"};
  return companions;
}

template <typename Item>
const Item& any_one_of(const std::vector<Item>& items, std::mt19937& random) {
  return items[random() % items.size()];
}

// In one paste, in either order, or in a file of its own.
Verdict verdict_beside_healthy(const std::string& faulty, std::mt19937& random) {
  const std::string& healthy = any_one_of(healthy_companions(), random);
  const std::vector<Files> arrangements = {{{"paste.txt", healthy + "\n" + faulty}},
                                           {{"paste.txt", faulty + "\n" + healthy}},
                                           {{"faulty.txt", faulty}, {"healthy.txt", healthy}}};
  return diagnose_files(any_one_of(arrangements, random)).verdict;
}

const std::vector<std::string>& alarming_examples() {
  static const std::vector<std::string> examples = [] {
    std::vector<std::string> texts;
    for (const Rule& rule : builtin_rulebook().entries()) {
      for (const Example& example : rule.matches) {
        std::string text = std::string(trim_right(example.text)) + "\n";
        if (rule.harmless.empty() && !alarms(diagnose_text(text)).empty()) {
          texts.push_back(std::move(text));
        }
      }
    }
    return texts;
  }();
  return examples;
}

Codes kinds_of_events_in(std::string_view text) {
  std::set<std::string> kinds;
  for (const LogEvent& event : all_logs(facts_of(text)).events) {
    kinds.emplace(event.kind.name);
  }
  return {kinds.begin(), kinds.end()};
}

// Those whose recorded verdict is a warning or a fault.
std::vector<std::string> faulty_fixtures() {
  std::vector<std::string> names;
  for (const auto& folder : boost::filesystem::directory_iterator(fixture_path(""))) {
    std::ostringstream record;
    record << std::ifstream((folder.path() / "expected.json").string()).rdbuf();
    if (contains(record.str(), R"("verdict": "fault")") ||
        contains(record.str(), R"("verdict": "warning")")) {
      names.push_back(folder.path().filename().string());
    }
  }
  std::ranges::sort(names);
  return names;
}

// The smallest file that shows the fixture's fault by itself, or else all of them.
std::string faulty_file_of(std::string_view fixture) {
  const std::string cause = alarms(diagnose_fixture(fixture)).front();
  std::vector<std::string> texts;
  for (const auto& [name, text] : fixture_files(fixture)) {
    texts.push_back(text);
  }
  std::ranges::stable_sort(texts, {}, [](const std::string& text) { return text.size(); });
  const auto faulty = std::ranges::find_if(texts, [&](const std::string& text) {
    return std::ranges::count(alarms(diagnose_text(text)), cause) > 0;
  });
  return faulty != texts.end() ? *faulty : fmt::format("{}", fmt::join(texts, "\n"));
}

}  // namespace

TEST_CASE("no false all-clear: each companion is clean by itself") {
  for (const std::string& healthy : healthy_companions()) {
    CHECK(diagnose_text(healthy).verdict == Verdict::clean);
  }
}

TEST_CASE("no false all-clear: a faulty fixture in each wrapper") {
  std::mt19937 random(all_clear_seed);
  const std::vector<std::string> fixtures = faulty_fixtures();
  REQUIRE_FALSE(fixtures.empty());
  for (const std::string& fixture : fixtures) {
    const std::string text = faulty_file_of(fixture);
    for (const Wrapper& wrapper : all_wrappers()) {
      CAPTURE(fixture);
      CAPTURE(wrapper.name);
      CHECK(verdict_beside_healthy(wrapper.wrap(text), random) != Verdict::clean);
    }
  }
}

TEST_CASE("no false all-clear: each rule's example in some wrapper") {
  std::mt19937 random(all_clear_seed);
  REQUIRE(alarming_examples().size() > 50);
  for (const std::string& example : alarming_examples()) {
    const Wrapper& wrapper = any_one_of(all_wrappers(), random);
    // The lines of one message may have no times, and then nothing shows their order or their ends.
    const bool fits = wrapper.keeps_all || std::ranges::count(example, '\n') == 1;
    CAPTURE(example);
    CAPTURE(wrapper.name);
    CHECK(verdict_beside_healthy(fits ? wrapper.wrap(example) : example, random) != Verdict::clean);
  }
}

// A diagnosis for each pair would take minutes, so here the examples go through each wrapper together.
TEST_CASE("no false all-clear: no wrapper loses the event of any rule's example") {
  const std::string examples = fmt::format("{}", fmt::join(alarming_examples(), "\n"));
  const Codes bare = kinds_of_events_in(examples);
  for (const Wrapper& wrapper : all_wrappers()) {
    if (wrapper.keeps_all) {
      Codes lost;
      std::ranges::set_difference(bare, kinds_of_events_in(wrapper.wrap(examples)), std::back_inserter(lost));
      CAPTURE(wrapper.name);
      CHECK(lost == Codes());
    }
  }
}

}  // namespace topotriage
