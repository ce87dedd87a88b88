#include "parsers/redact/scrubber.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/redact/vocabulary.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// Whether a value can be replaced wherever it stands without harm to an id, a model's name or a signature.
bool is_distinctive(Identifier kind, std::string_view value) {
  constexpr size_t longest_value = 255;
  constexpr size_t shortest_serial = 6;
  if (value.size() < 3 || value.size() > longest_value || !is_word_character(value.front())) {
    return false;
  }
  if (kind == Identifier::serial) {
    return value.size() >= shortest_serial && std::ranges::any_of(value, is_digit);
  }
  static const Pattern hardware(
      R"(^(?:[[:xdigit:]]{1,4}|[A-Z]{1,3}\d{1,3}|mlx5_\w+|nvidia-(?:smi|imex|fabricmanager)|nv-fabricmanager)$)");
  return std::ranges::any_of(value, is_letter) && !is_common_word(value) && !hardware.matches(value);
}

}  // namespace

void Scrubber::remember(Identifier kind, std::string_view value) {
  if (learned_.contains(value) || !is_distinctive(kind, value)) {
    return;
  }
  if (learned_.size() >= limit_.value) {
    throw too_many_identifiers(limit_);
  }
  learned_.emplace(value, kind);
  size_t& longest = longest_by_first_word_[std::string(words_in(value).front())];
  longest = std::max(longest, value.size());
}

void Scrubber::learn(Identifier kind, std::string_view value) {
  remember(kind, value);
  if (kind == Identifier::host && std::ranges::any_of(value, is_letter)) {
    remember(kind, before(value, "."));
    remember(kind, to_lower(before(value, ".")));
    if (const std::string_view domain = after(value, "."); contains(domain, ".") && domain != "nvidia.com") {
      remember(Identifier::domain, domain);
    }
  }
}

void Scrubber::learn_line(std::string_view line) {
  for (const auto& [text, kind] : find_names(line)) {
    learn(*kind, text);
  }
}

void Scrubber::learn_hosts(const Facts& facts) {
  for (const auto* names : {&facts.host.names, &facts.host.prefixed_names, &facts.host.logged.names}) {
    for (const Seen<std::string>& name : *names) {
      learn(Identifier::host, name.value);
      pseudonyms_.replace(Identifier::host, name.value);  // so that the machine itself is host1
    }
  }
  for (const ImexNodeFile& file : facts.services.imex_node_files) {
    for (const Seen<std::string>& line : file.lines) {
      for (const std::string_view node : split_words(before(line.value, "#"))) {
        learn(Identifier::host, before(before(before(node, ":"), "/"), ","));
      }
    }
  }
}

void Scrubber::learn_facts(const Facts& facts) {
  learn_hosts(facts);
  for (const PrefixedFacts& part : facts.prefixed) {
    for (const HostName& name : part.each_host()) {
      learn(Identifier::host, name);
    }
    learn_facts(part.facts);
  }
  for (const PciListing& listing : facts.pci.listings) {
    for (const PciFunction& function : listing.functions) {
      learn(Identifier::serial, function.vpd_field("SN").value_or(""));
    }
  }
  for (const GpuListing& listing : facts.gpu.listings) {
    for (const auto* gpus : {&listing.gpus, &listing.unnamed}) {
      for (const GpuRecord& gpu : *gpus) {
        learn(Identifier::serial, gpu.get(GpuField::serial).value_or(Seen<std::string>()).value);
      }
    }
  }
}

void Scrubber::find_learned(std::string_view line, std::vector<FoundIdentifier>& found) const {
  for (const std::string_view word : words_in(line)) {
    const auto longest = longest_by_first_word_.find(word);
    if (longest == longest_by_first_word_.end()) {
      continue;
    }
    const std::string_view rest = line.substr(static_cast<size_t>(word.data() - line.data()));
    for (size_t size = std::min(longest->second, rest.size()); size >= word.size(); --size) {
      const bool ends_word = size == rest.size() || !is_word_character(rest[size]);
      if (const auto known = ends_word ? learned_.find(rest.substr(0, size)) : learned_.end();
          known != learned_.end()) {
        found.push_back({rest.substr(0, size), known->second});
        break;
      }
    }
  }
}

std::string Scrubber::scrub(std::string_view line) {
  std::vector<FoundIdentifier> found = find_identifiers(line);
  find_learned(line, found);
  std::ranges::stable_sort(found, {}, [](const FoundIdentifier& one) { return one.text.data(); });

  std::string scrubbed;
  size_t done = 0;
  for (const auto& [text, kind] : found) {
    const auto start = static_cast<size_t>(text.data() - line.data());
    if (start >= done) {
      scrubbed += line.substr(done, start - done);
      scrubbed += kind ? pseudonyms_.replace(*kind, text) : std::string(removal_mark);
      done = start + text.size();
    }
  }
  return scrubbed.append(line.substr(done));
}

}  // namespace topotriage
