#include "parsers/redact/scrubber.h"

#include <algorithm>

#include "parsers/bundle/paste_marks.h"
#include "parsers/facts/text.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {

void Scrubber::remember(Identifier kind, std::string_view value) {
  if (learned_.contains(value) || !is_distinctive(kind, value)) {
    return;
  }
  if (learned_.size() >= limit_.value) {
    throw too_many_identifiers(limit_);
  }
  learned_.add(kind, value);
}

void Scrubber::learn(Identifier kind, std::string_view value) {
  if (kind == Identifier::host && stage_of_pod(value) == PodStage::driver) {
    return;  // a bug report made in that pod has its name, which is not the customer's
  }
  if (kind == Identifier::host && contains(value, "[")) {
    for (const std::string& host : hosts_in_list(value)) {
      learn(kind, host);
    }
    return;
  }
  remember(kind, value);
  if (kind == Identifier::host && std::ranges::any_of(value, is_letter)) {
    remember(kind, before(value, "."));
    if (const std::string_view domain = after(value, "."); contains(domain, ".") && domain != "nvidia.com") {
      remember(Identifier::domain, domain);
    }
  }
}

void Scrubber::number_hosts(const std::vector<std::string>& hosts) {
  pseudonyms_.expect_hosts(hosts.size());
  for (const std::string& host : hosts) {
    learn(Identifier::host, host);
    pseudonyms_.replace(Identifier::host, host);
  }
}

void Scrubber::learn_unused_line(std::string_view line) {
  const std::string_view host = split_log_prefix(line).host;
  if (!host.empty() && host != last_logged_host_) {
    last_logged_host_ = host;
    learn(Identifier::host, host);
  }
}

void Scrubber::learn_replaced() {
  for (const auto& [value, kind] : pseudonyms_.replaced()) {
    remember(kind, value);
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
      if (stage_of_pod(name.value) != PodStage::driver) {
        pseudonyms_.replace(Identifier::host, name.value);  // so that the machine itself is host1
      }
    }
  }
  for (const ClusterNode& node : facts.cluster.nodes) {
    learn(Identifier::host, node.name);
  }
  for (const OperatorPod& pod : facts.cluster.pods) {
    learn(Identifier::host, pod.node);
  }
  for (const ImexNodeFile& file : facts.services.imex_node_files) {
    for (const Seen<std::string>& line : file.lines) {
      for (const std::string_view node : split_words(before(line.value, "#"))) {
        learn(Identifier::host, before(before(before(node, ":"), "/"), ","));
      }
    }
  }
}

namespace {

// As its lines spell them; some are lists.
std::vector<std::string_view> hosts_in_job_log(const JobLog& log) {
  std::vector<std::string_view> hosts;
  for (const auto* labels : {&log.rank_hosts, &log.task_hosts}) {
    for (const auto& [number, host] : *labels) {
      hosts.emplace_back(host);
    }
  }
  for (const JobEvent& event : log.events) {
    for (const Printer& printer : event.printers) {
      hosts.insert(hosts.end(), {printer.host, printer.peer});
    }
  }
  for (const SlurmRecord& record : log.slurm_records) {
    hosts.insert(hosts.end(), {record.nodes, record.failed_node});
  }
  for (const DrainedNodes& drained : log.drained_nodes) {
    hosts.emplace_back(drained.nodes);
  }
  return hosts;
}

}  // namespace

void Scrubber::learn_facts(const Facts& facts) {
  learn_hosts(facts);
  for (const JobLog& log : facts.jobs) {
    for (const std::string_view host : hosts_in_job_log(log)) {
      if (!host.empty() && is_letter(host.front()) && !contains(host, ":")) {
        learn(Identifier::host, host);
      }
    }
  }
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

// "gpu[01-04]", if one of them is known. "kernel[12]" and "bits[0-3]" have the same shape.
void Scrubber::find_host_lists(std::string_view line, std::vector<FoundIdentifier>& found) const {
  static const Pattern host_list(R"([[:alpha:]][\w-]*\[\d[\d,-]*\])");
  while (const std::optional<Captures> match = contains(line, "]") ? host_list.find(line) : std::nullopt) {
    const std::string_view list = match->front();
    if (std::ranges::any_of(hosts_in_list(list),
                            [&](const std::string& host) { return learned_.contains(host); })) {
      found.push_back({list, Identifier::host});
    }
    line.remove_prefix(static_cast<size_t>(list.data() - line.data()) + list.size());
  }
}

std::string Scrubber::scrub(std::string_view line) {
  std::vector<FoundIdentifier> found = find_identifiers(line);
  if (const std::string_view prefix = remove_paste_marks(line, true).host;
      pseudonyms_.is_replaced_host(prefix)) {
    found.push_back({prefix, Identifier::host});
  }
  find_host_lists(line, found);
  learned_.find(line, found);
  std::erase_if(found, [](const FoundIdentifier& one) {
    return one.kind == Identifier::host && stage_of_pod(one.text) == PodStage::driver;
  });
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
