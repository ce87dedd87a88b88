#include "parsers/redact/vocabulary.h"

#include <algorithm>
#include <set>
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {
namespace {

using WordSet = std::set<std::string, std::less<>>;

constexpr std::string_view file_name_words =
    "after before bios boot bug bundle bz2 caps cfg channels cmdline commands conf config csv ctl dev dmesg "
    "dmi "
    "dmidecode driver dump err errors etc fabric fabricmanager fm gpu gpus gz hardware hostname hwloc ibstat "
    "ibstatus id imex imexd infiniband information input journal journalctl json kern kernel local log logs "
    "lsmod lspci lstopo manifest md messages modules name nccl net nn nnvv no nodes nvidia nvlink nvlsm "
    "nvswitch "
    "osrelease out output pager paste pci previous proc product query redacted report run service share smi "
    "sos "
    "sosreport status sys sysfs syslog systemctl systemd tar tcp tcp6 tgz this topo topotriage tv txt uname "
    "descr device operand pods unix usage usr var version vv vvv xml xz zip zst";

constexpr std::string_view listing_words =
    "active address admin bridge bus class compute controller count cuda dead debian default device devices "
    "disabled down drm enabled end ethernet example failed generic grep host inactive index info item link "
    "linux "
    "loaded localdomain main master memory modalias network node none nvme object port primary realpath "
    "running "
    "secondary serial server state sudo system test topology type ubuntu unknown user uuid value vendor vpd "
    "worker yes";

void add_words(std::string_view text, WordSet& words) {
  for (const std::string_view word : words_in(text)) {
    words.insert(to_lower(word));
  }
}

WordSet gather_common_words() {
  WordSet words;
  add_words(file_name_words, words);
  add_words(listing_words, words);
  for (const Format& format : all_formats()) {
    for (const std::string_view cue : format.opening.cues) {
      add_words(cue, words);
    }
  }
  for (const Rule& rule : builtin_rulebook().entries()) {
    add_words(rule.pattern, words);
  }
  for (const std::string_view cue : builtin_rulebook().cues()) {
    add_words(cue, words);
  }
  return words;
}

}  // namespace

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  while (true) {
    consume_while(text, [](char c) { return !is_word_character(c); });
    if (text.empty()) {
      return words;
    }
    words.push_back(consume_while(text, is_word_character));
  }
}

bool is_usual_in_file_names(std::string_view word) {
  static const std::vector<std::string_view> words = split_words(file_name_words);
  const bool is_imex_channel = word.starts_with("channel") && parse_integer(after(word, "channel"));
  return is_imex_channel || word.size() == 1 || std::ranges::all_of(word, is_digit) ||
         std::ranges::find(words, to_lower(word)) != words.end();
}

bool is_common_word(std::string_view word) {
  static const WordSet words = gather_common_words();
  return words.contains(to_lower(word));
}

}  // namespace topotriage
