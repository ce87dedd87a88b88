#include "analyzer/report/html/job_section.h"

#include <algorithm>
#include <array>
#include <map>

#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/hostlist.h"

namespace topotriage {
namespace {

struct CellOfHost {
  std::string_view style;
  std::string_view sign;  // so that no meaning rests on colour
  std::string_view meaning;
};

constexpr auto cells_of_hosts = std::to_array<CellOfHost>({
    {"blamed", "✖", "to blame"},
    {"doubted", "?", "in doubt"},
    {"noticed", "!", "printed an error"},
    {"stopped", "·", "was torn down"},
    {"silent", "", "printed no error"},
});

// Positions in cells_of_hosts, by short name.
std::map<std::string, size_t> parts_of_hosts(const Diagnosis& diagnosis) {
  const JobSummary& job = *diagnosis.job;
  std::map<std::string, size_t> parts;
  const auto mark = [&](const HostName& host, size_t part) {
    size_t& known = parts.try_emplace(short_host_name(host), part).first->second;
    known = std::min(known, part);
  };
  for (const HostName& suspect : job.suspects) {
    mark(suspect, is_same_host(suspect, diagnosis.findings.front().host) ? 0 : 1);
  }
  for (const JobMoment& moment : job.account) {
    for (const HostName& host : moment.hosts) {
      mark(host, moment.role == JobMoment::Role::teardown ? 3 : 2);
    }
  }
  return parts;
}

}  // namespace

Markup html_job_answers(const Diagnosis& diagnosis) {
  Markup rows;
  if (diagnosis.job) {
    for (const auto& [label, answer] : job_answers(diagnosis)) {
      rows += markup("<dt>{}</dt><dd>{}</dd>", label, answer);
    }
  }
  return rows.text.empty() ? rows : markup("<dl class=\"answers\">{}</dl>\n", rows);
}

Markup html_job_grid(const Diagnosis& diagnosis) {
  constexpr size_t most_named_cells = 128;
  if (!diagnosis.job || diagnosis.job->hosts.size() < 2) {
    return {};
  }
  const std::map<std::string, size_t> parts = parts_of_hosts(diagnosis);
  std::vector<HostName> hosts = diagnosis.job->hosts;
  std::ranges::stable_sort(hosts, {}, &HostName::size);  // node9 before node10
  std::array<size_t, cells_of_hosts.size()> counts{};
  Markup cells;
  for (const HostName& host : hosts) {
    const auto known = parts.find(short_host_name(host));
    const size_t part = known == parts.end() ? cells_of_hosts.size() - 1 : known->second;
    const CellOfHost& cell = cells_of_hosts.at(part);
    const bool is_named = hosts.size() <= most_named_cells || part <= 1;
    ++counts.at(part);
    cells += markup(R"(<span class="{}" title="{}: {}">{}{}</span>)", cell.style, host, cell.meaning,
                    cell.sign, is_named ? " " + host : "");
  }
  Markup key;
  for (size_t part = 0; part < counts.size(); ++part) {
    if (const CellOfHost& cell = cells_of_hosts.at(part); counts.at(part) > 0) {
      key += markup(R"(<span><span class="host-grid"><span class="{}">{}</span></span> {}: {}</span>)",
                    cell.style, cell.sign, cell.meaning, counts.at(part));
    }
  }
  return markup("<div class=\"host-grid\">{}</div>\n<p class=\"key\">{}</p>\n", cells, key);
}

Markup html_job_timeline(const Diagnosis& diagnosis) {
  const Table table = diagnosis.job ? account_table(*diagnosis.job) : Table();
  Markup items;
  for (size_t row = 1; row < table.size(); ++row) {
    const std::vector<std::string>& cells = table[row];
    items += markup("<li class=\"{}\"><small>{} {}</small><b>{}</b> {}</li>\n", cells.front(), cells.front(),
                    cells.size() > 3 ? cells[1] : "", cells[cells.size() - 2], cells.back());
  }
  return items.text.empty() ? items : markup("<ol class=\"account\">\n{}</ol>\n", items);
}

}  // namespace topotriage
