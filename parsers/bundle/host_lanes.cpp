#include "parsers/bundle/host_lanes.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "parsers/facts/fact_lists.h"
#include "parsers/facts/text.h"

namespace topotriage {

HostLanes::Lane::Lane(const TextContext& file, std::string_view host, bool is_prompt)
    : part{.source = file.source,
           .hosts = std::string(host),
           .is_prompt = is_prompt,
           .facts = {.limits = file.facts.limits, .rulebook = file.facts.rulebook}},
      context{.facts = part.facts,
              .source = file.source,
              .section_number = -1,
              .job = file.job,
              .host = part.hosts} {}

TextFormats& HostLanes::formats_for(std::string_view host, bool is_prompt, const Line& line) {
  current_ = nullptr;
  // A bare number is a task's label from srun.
  if (host.empty() || std::ranges::all_of(host, is_digit) || (is_prompt && names_no_host(host))) {
    return unprefixed_;
  }
  auto known = lanes_.find(host);
  if (known == lanes_.end()) {
    if (const Limit& limit = context_.facts.limits.hosts; lanes_.size() >= limit.value) {
      context_.facts.add_error(limit.exceeded_in(context_.source));
      return unprefixed_;
    }
    known = lanes_.try_emplace(std::string(host), context_, host, is_prompt).first;
  }
  Lane& lane = known->second;
  if (lane.context.section_number != context_.section_number) {
    lane.context.section = context_.section;
    lane.context.section_number = context_.section_number;
    lane.formats.start_section(line.number);
  } else if (line.number > lane.last_line + 1) {
    lane.formats.pass_over(line.number - lane.last_line - 1);
  }
  lane.last_line = line.number;
  current_ = &lane;
  return lane.formats;
}

void HostLanes::note_taken(const Line& line) {
  if (current_ != nullptr && current_->part.facts.host.prefixed_names.empty()) {
    current_->part.facts.host.prefixed_names.push_back({current_->part.hosts, context_.evidence(line)});
  }
}

void HostLanes::finish(std::set<std::string>& recognized) {
  unprefixed_.finish(recognized);
  std::vector<PrefixedFacts> parts;
  for (auto& [host, lane] : lanes_) {
    lane.formats.finish(recognized);
    if (!lane.part.facts.host.prefixed_names.empty() || !lane.part.facts.errors.empty()) {
      parts.push_back(std::move(lane.part));
    }
  }
  if (parts.size() == 1 && parts.front().hosts.find_first_of("[,") == std::string::npos) {
    append_facts(context_.facts, std::move(parts.front().facts));
  } else {
    std::ranges::move(parts, std::back_inserter(context_.facts.prefixed));
  }
}

}  // namespace topotriage
