// How identifiers are told in text. A new kind of place is one row.
#include "parsers/redact/identifier_patterns.h"

#include <algorithm>
#include <array>

#include "parsers/bundle/paste_marks.h"
#include "parsers/facts/ip_address.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// A match with the rest of its line.
struct Surrounded {
  std::string_view left;
  std::string_view text;
  std::string_view right;
};

struct IdentifierPattern {
  std::optional<Identifier> kind;
  std::string_view expression;  // the one group that matches is the identifier
  bool (*accepts)(const Surrounded& match) = nullptr;
};

// Firmware and BIOS versions can have four parts too.
bool is_ipv4_and_no_version(const Surrounded& match) {
  static const Pattern version_before(
      R"((?i)(?:\d\.|(?:version|bios|firmware|release|\bfw|\bver|\brev)\W*(?:value=")?)$)");
  constexpr size_t reach = 32;
  const bool goes_on = match.right.size() > 1 && match.right[0] == '.' && is_digit(match.right[1]);
  const bool is_in_word = (!match.left.empty() && is_letter(match.left.back())) ||
                          (!match.right.empty() && is_letter(match.right.front()));
  return is_ip_address(match.text) && !goes_on && !is_in_word &&
         !version_before.matches(match.left.substr(match.left.size() - std::min(match.left.size(), reach)));
}

bool is_ipv6(const Surrounded& match) {
  return is_ip_address(match.text);
}

// Memory addresses and masks are as long as a GUID, but start with zeros or ones.
bool is_no_memory_address(const Surrounded& match) {
  const std::string start = to_lower(match.text.substr(0, 4));
  return start != "0000" && start != "ffff" &&
         (match.left.ends_with("0x") || std::ranges::any_of(match.text, is_letter));
}

bool has_a_digit(const Surrounded& match) {
  return std::ranges::any_of(match.text, is_digit);
}

// "Amazon.com, Inc." is a PCI vendor.
bool is_not_vendors_site(const Surrounded& match) {
  return match.text != "nvidia.com" && !match.text.ends_with(".nvidia.com") &&
         !match.right.starts_with(", Inc");
}

// "getty@tty1.service", and the account that built the kernel or the driver.
bool is_no_unit_or_builder(const Surrounded& match) {
  return !contains(before(match.right, " "), ".service") && !match.text.ends_with(".service") &&
         !contains(match.left, "Linux version ") && !contains(match.left, "Kernel Module");
}

#define HEX "[[:xdigit:]]"
#define NAME R"(([[:alnum:]](?:[\w.-]*[[:alnum:]])?))"

constexpr auto identifier_patterns = std::to_array<IdentifierPattern>({
    // Text that the analysis has no use for
    {std::nullopt, R"(@[\w.-]+:([~/][^\s$#]*) ?[$#]|@[\w.-]+ ([^\s\]]+)\] ?[$#]|^\((\S+)\) \S+@)"},
    {std::nullopt, R"((?i)(?:password|passwd|secret|token|_key)\w*=(\S+))"},
    {std::nullopt, R"(\b(?:https?|nfs|t?ftp|s3)://([^\s"'<>]+))"},
    {std::nullopt,
     R"(\[pod/([^\]]+)\]|\b(?:pdsh|clush) .*?-[wg] ?(\S+)|\bkubectl (?:logs|exec) ([^|]*?)(?: -- | \||$))"},
    {std::nullopt, R"(<process_name>([^<]+)<|\sName +: (.*[/\\].*)| Live (0x\w+))"},

    // Shapes
    {Identifier::uuid, "(" HEX "{8}(?:-" HEX "{4}){3}-" HEX "{12})"},
    {Identifier::uuid, R"(\b(?:GPU|MIG)-()" HEX "{8}[[:xdigit:]-]*)"},
    {Identifier::uuid, R"(\b(?:0x)?()" HEX R"({32})\b)"},
    {Identifier::mac, R"(\b()" HEX "{2}(?::" HEX "{2}){5,}|" HEX "{2}(?:-" HEX R"({2}){5,})\b)"},
    {Identifier::mac, R"(\b(?:enx|wlx)()" HEX R"({12})\b)"},
    {Identifier::ip_address, R"(\b()" HEX "{1,4}(?::" HEX R"({0,4}){2,7})\b)", is_ipv6},
    {Identifier::ip_address, R"((\d+(?:\.\d+){3}))", is_ipv4_and_no_version},
    {Identifier::guid, R"(\b()" HEX "{4}(?::" HEX R"({4}){3})\b)"},
    {Identifier::guid, R"((?i)(?:guid|pdi)[ :=>"]+(?:0x)?()" HEX R"({8,16})\b)"},
    {Identifier::guid, R"(\b(?:0x)?()" HEX R"({16})\b)", is_no_memory_address},

    // Labels
    {Identifier::serial,
     R"((?i)(?:serial(?:[ _]?(?:number|no))?(?: is)?|\bs/?n|asset ?tag)(?:" value=)?[ :=>"#]+([\w-]{4,}))",
     has_a_digit},
    {Identifier::serial, R"((?:^|, )(\d{13})\b)"},  // a GPU's, in CSV
    {Identifier::user, NAME "@[[:alnum:]]", is_no_unit_or_builder},
    {Identifier::user, R"((?:/home/|[/\\]Users[/\\]|\b(?i:user(?:name)?|acct)="?))" NAME},
    // A log line behind other text, as syslog and as RFC 5424 write it
    {Identifier::host, R"((?:[[:alpha:]]{3} +\d\d? |\d\dT)\d\d:\d\d:\d\d[\d.:+Z-]*[ |]+)" NAME
                       R"([ |]+(?:kernel|[\w./-]+\[\d+\]):)"},
    {Identifier::host, R"(>1 \d{4}-\S+ )" NAME},
    {Identifier::host, R"re((?i)"_?(?:host|node)(?:_?name)?\\?" *: *\\?")re" NAME},
    {Identifier::host, R"((?i)\bnode_?list *[:=] *([[:alpha:]][\w.-]*(?:\[[\d,-]+\])?))"},
    {Identifier::host, R"(\w@)" NAME, is_no_unit_or_builder},
    {Identifier::host, R"((?i)host_?name(?:" value=| set to <| *[:=>] *)['"]?)" NAME},
    {Identifier::host, R"(\bLinux )" NAME R"( \d+\.\d+\S* #\d)"},
    {Identifier::host, NAME R"(:\d+:\d+ \[\d+\] )"},  // NCCL
    {Identifier::host,
     R"( ON )" NAME R"( CANCELLED|(?:Local|Peer) host: +)" NAME R"(| on +)" NAME R"( device +\d)"},
    {Identifier::host, R"(while trying to connect to \()" NAME R"(|NodeName=)" NAME},
    {Identifier::host, "MF0;" NAME},                              // a switch
    {Identifier::host, R"(\bNode #\d+\s+[-*]\s+(?:\* )?)" NAME},  // nvidia-imex-ctl
    {Identifier::host, R"(\bip=(?:[^\s:]*:){4})" NAME},           // the kernel command line
    {Identifier::host, R"(\bssh (?:-[iloFJp] \S+ |-\w+ )*)" NAME R"((?: |$))"},
    {Identifier::host, R"(\b(ip(?:-\d{1,3}){4})\b)"},
    {Identifier::host, R"(\b((?:[\w-]+\.)+(?:com|net|org|edu|gov|io|ai|cloud|local|internal|lan|corp))\b)",
     is_not_vendors_site},
});

#undef HEX
#undef NAME

std::vector<Pattern> compile_identifier_patterns() {
  std::vector<Pattern> patterns;
  patterns.reserve(identifier_patterns.size());
  for (const IdentifierPattern& row : identifier_patterns) {
    patterns.emplace_back(row.expression);
  }
  return patterns;
}

void find_each_match(const IdentifierPattern& row, const Pattern& pattern, std::string_view line,
                     std::vector<FoundIdentifier>& found) {
  std::string_view rest = line;
  while (const std::optional<Captures> groups = pattern.find(rest)) {
    const std::string_view text = *std::find_if(groups->begin() + 1, groups->end() - 1,
                                                [](std::string_view group) { return !group.empty(); });
    if (text.empty()) {
      return;
    }
    const auto start = static_cast<size_t>(text.data() - line.data());
    rest = line.substr(start + text.size());
    if (row.accepts == nullptr || row.accepts({line.substr(0, start), text, rest})) {
      found.push_back({text, row.kind});
    }
  }
}

std::vector<FoundIdentifier> find_in_line(std::string_view line, bool is_names_only) {
  static const std::vector<Pattern> patterns = compile_identifier_patterns();
  std::vector<FoundIdentifier> found;
  const UnmarkedLine unmarked = remove_paste_marks(line, false);
  for (const std::string_view host : {unmarked.host, split_log_prefix(unmarked.text).host}) {
    if (!host.empty()) {
      found.push_back({host, Identifier::host});
    }
  }
  for (size_t row = 0; row < patterns.size(); ++row) {
    const std::optional<Identifier> kind = identifier_patterns[row].kind;
    if (!is_names_only || kind == Identifier::host || kind == Identifier::user ||
        kind == Identifier::serial) {
      find_each_match(identifier_patterns[row], patterns[row], line, found);
    }
  }
  return found;
}

}  // namespace

std::vector<FoundIdentifier> find_identifiers(std::string_view line) {
  return find_in_line(line, false);
}

std::vector<FoundIdentifier> find_names(std::string_view line) {
  return find_in_line(line, true);
}

}  // namespace topotriage
