// The connections between the IMEX daemons of a domain. "Domain State: UP" can stand beside a mismatch, and
// DEGRADED beside a healthy domain, so the cells decide.
#include <algorithm>
#include <array>
#include <map>

#include "analyzer/model/machine.h"
#include "analyzer/rules/core/verdicts.h"
#include "analyzer/rules/fabric/service_findings.h"
#include "parsers/facts/text.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

struct BadCell {
  std::string_view cells;    // separated by spaces
  std::string_view message;  // {} stands for the nodes
  std::string_view fix;      // empty for that of the code
  Action action = Action::none;
  Severity severity = Severity::error;
};

constexpr auto bad_peer_cells = std::to_array<BadCell>({
    {"D R", "IMEX has lost its connection to {}."},
    {"!V!", "IMEX cannot work with {}, because the versions differ.",
     "Install one version of the driver and IMEX on every node.", Action::reconfigure},
    {"!A!", "IMEX could not authenticate with {}.",
     "Check the keys and the authentication settings on both nodes.", Action::reconfigure},
    {"A", "IMEX is still authenticating with {}.",
     "Look again. If it lasts, check the authentication settings.", Action::collect_more, Severity::warning},
    {"N I", "IMEX has never reached {}.",
     "Start IMEX there, and check that port 50000 is open. A node that is not meant to take part can be left "
     "out "
     "of the list.",
     Action::restart_service, Severity::warning},
});

constexpr BadCell node_map_cell = {"!M!", "IMEX's node list differs from that of {}."};

// Kubernetes lists more nodes than a domain has, under names of its own.
bool is_unused_slot(const ImexDomain& domain, int id) {
  const auto node = domain.nodes.find(id);
  if (node != domain.nodes.end()) {
    const std::string& address = node->second.address;
    return node->second.state != "READY" &&
           (address.starts_with("compute-domain-daemon") || address == "0.0.0.0");
  }
  return std::ranges::find(domain.connections, id, &ImexDomain::Connection::from) == domain.connections.end();
}

std::string imex_node_name(const ImexDomain& domain, int id) {
  const auto node = domain.nodes.find(id);
  return node == domain.nodes.end() ? fmt::format("node {}", id)
                                    : fmt::format("node {} ({})", id, node->second.address);
}

std::map<int, Evidence> peers_with_cells(const ImexDomain& domain, const BadCell& bad) {
  const std::vector<std::string_view> cells = split_words(bad.cells);
  std::map<int, Evidence> peers;
  for (const ImexDomain::Connection& connection : domain.connections) {
    const std::string& cell = connection.state.value;
    // A whole row reads I when its own node did not answer.
    const int peer = cell == "I" ? connection.from : connection.to;
    const bool is_idle = (cell == "N" || cell == "I") && is_unused_slot(domain, peer);
    if (!is_idle && std::ranges::find(cells, cell) != cells.end()) {
      peers.emplace(peer, connection.state.evidence);
    }
  }
  return peers;
}

bool report_cells(const ImexDomain& domain, const BadCell& bad, Verdicts& out) {
  const std::map<int, Evidence> peers = peers_with_cells(domain, bad);
  if (peers.empty()) {
    return false;
  }
  std::vector<std::string> names;
  names.reserve(peers.size());
  for (const auto& peer : peers) {
    names.push_back(imex_node_name(domain, peer.first));
  }
  const FindingBuilder finding = out.fail(Subject::service(imex_unit))
                                     .rate(bad.severity)
                                     .say(fmt::runtime(bad.message), list_in_words(names, 4))
                                     .cite(peers.begin()->second);
  if (!bad.fix.empty()) {
    finding.advise(bad.action, bad.fix);
  }
  return true;
}

// For a paste that has lost the matrix, or the rows that show the trouble.
bool report_trouble_outside_matrix(const ImexDomain& domain, Verdicts& out) {
  bool has_unused_slot = std::ranges::any_of(
      domain.connections,
      [](const ImexDomain::Connection& connection) { return connection.state.value != "C"; });
  for (const auto& [id, node] : domain.nodes) {
    if (is_unused_slot(domain, id)) {
      has_unused_slot = true;
    } else if (node.state != "READY") {
      out.fail(Subject::service(imex_unit))
          .rate(Severity::warning)
          .say("IMEX on {} is {}.", imex_node_name(domain, id), node.state)
          .cite(node.evidence);
      return true;
    }
  }
  if (!domain.state || domain.state->value == "UP" ||
      (domain.state->value == "DEGRADED" && has_unused_slot)) {
    return false;
  }
  out.fail(Subject::service(imex_unit))
      .rate(Severity::warning)
      .say("The IMEX domain is {}.", domain.state->value)
      .cite(domain.state->evidence);
  return true;
}

void judge_imex_domain(const ImexDomain& domain, Verdicts& out) {
  for (const BadCell& bad : bad_peer_cells) {
    if (report_cells(domain, bad, out)) {
      return;
    }
  }
  if (!peers_with_cells(domain, node_map_cell).empty() || report_trouble_outside_matrix(domain, out)) {
    return;
  }
  if (!domain.state || domain.connections.empty()) {
    out.skip(missing::imex_domain);
  } else {
    out.pass();
    if (domain.state->value != "UP") {
      out.harmless("the IMEX domain is DEGRADED only because its node list has unused slots");
    }
  }
}

}  // namespace

void check_imex_peers(const Machine& machine, Verdicts& out) {
  const Imex& imex = machine.services.imex;
  const bool has_peers = imex.nodes.size() > 1;
  const bool is_down = imex.is_active && !imex.is_active->value;
  const bool has_failed = is_down && imex.unit && imex.unit->active_state == "failed";
  const LogEvent* dcgm = machine.services.history.latest({event::imex_dcgm_unhealthy});
  if (has_peers && (has_failed || dcgm != nullptr)) {
    out.fail(Subject::service(imex_unit))
        .rate(Severity::warning)
        .blame(Blames::software)
        .say("{}, so its {} cannot share memory with it.",
             has_failed ? "IMEX has failed on this node" : "DCGM rates this node's IMEX unhealthy",
             count_of(imex.nodes.size() - 1, "peer"))
        .cite(has_failed ? imex.unit->evidence : dcgm->last.evidence)
        .advise(Action::restart_service, "Restart IMEX. Its journal shows why it failed.")
        .run("sudo journalctl -b -u nvidia-imex")
        .run("sudo systemctl restart nvidia-imex");
  } else if (dcgm != nullptr || (is_down && imex.unit && imex.unit->load_state != "not-found")) {
    out.harmless("IMEX is not running, which matters only to jobs that span nodes over NVLink");
  }
  if (imex.domain) {
    judge_imex_domain(*imex.domain, out);
  } else if (has_peers) {
    out.skip(missing::imex_domain);
  }
}

void check_imex_node_maps(const Machine& machine, Verdicts& out) {
  const std::optional<ImexDomain>& domain = machine.services.imex.domain;
  if (domain) {
    report_cells(*domain, node_map_cell, out);
  }
}

}  // namespace topotriage
