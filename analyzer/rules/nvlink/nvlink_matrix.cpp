// The pairs of GPUs in nvidia-smi topo -m.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "analyzer/model/machine.h"
#include "analyzer/model/tables/gpu_models.h"
#include "analyzer/rules/core/gpu_findings.h"
#include "analyzer/rules/core/verdicts.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// One GPU's row.
struct Bonds {
  const Gpu* gpu = nullptr;
  Evidence evidence;
  int peers = 0;  // that it reaches over NVLink
  int widest = 0;
  int sum = 0;
};

// Only whole rows, since a missing cell would pass for a missing link. MIG takes a GPU's links out of use.
std::vector<Bonds> whole_rows(const Machine& machine, const Matrix& matrix) {
  const auto is_in_use = [&](size_t position) {
    const Gpu* gpu = machine.gpus.at_index(matrix.gpus[position]);
    return gpu != nullptr && gpu->is_mig_enabled != true;
  };
  std::vector<Bonds> rows;
  for (size_t a = 0; a < matrix.gpus.size(); ++a) {
    Bonds row{.gpu = machine.gpus.at_index(matrix.gpus[a]), .evidence = matrix.row_evidence[a]};
    bool is_whole = is_in_use(a);
    for (size_t b = 0; b < matrix.gpus.size(); ++b) {
      const std::optional<int> links = a == b ? 0 : matrix.bond(a, b);
      is_whole = is_whole && links;
      row.peers += links > 0 ? 1 : 0;
      row.widest = std::max(row.widest, links.value_or(0));
      row.sum += links.value_or(0);
    }
    if (is_whole) {
      rows.push_back(row);
    }
  }
  return rows;
}

// Cards are bridged in pairs or fours as their owner likes, and a DGX Station has a display GPU beside its
// four.
bool may_stand_apart(const Bonds& row, const Bonds& best, const Matrix& matrix) {
  constexpr int widest_in_four = 6;
  const bool is_whole_four = best.peers == 3 && best.widest <= widest_in_four && matrix.gpus.size() != 8;
  const auto model = nvlink_model_of(*row.gpu);
  const bool is_module = model && model->wiring == NvlinkWiring::board;
  return row.peers == 0 && !is_module && (best.peers == 1 || is_whole_four);
}

// In a healthy mesh, switch or set of bridged pairs, the bonds of each GPU add up to the same number.
std::vector<Bonds> rows_with_fewer_links(const std::vector<Bonds>& rows, const Matrix& matrix) {
  const Bonds best = std::ranges::max(rows, {}, &Bonds::sum);
  std::vector<Bonds> short_rows;
  for (const Bonds& row : rows) {
    const bool is_other_model = row.gpu->name && best.gpu->name && row.gpu->name != best.gpu->name;
    if (row.sum < best.sum && !is_other_model && !may_stand_apart(row, best, matrix)) {
      short_rows.push_back(row);
    }
  }
  return short_rows;
}

// A container may be given any few GPUs of a cube mesh, and sees their uneven bonds.
bool may_be_part_of_mesh(const Matrix& matrix) {
  return matrix.max_nvlinks <= 2 && matrix.gpus.size() > 2 && matrix.gpus.size() < 8;
}

void report_asymmetry(const std::vector<Bonds>& short_rows, const Bonds& best, Verdicts& out) {
  const Bonds worst = std::ranges::min(short_rows, {}, &Bonds::sum);
  const FindingBuilder finding = out.fail(Subject(), short_rows.size()).brief("uneven NVLink matrix");
  if (worst.peers == 0) {
    finding.say("No peer is reached over NVLink, while {} reaches {}.", best.gpu->label(), best.peers);
  } else if (worst.peers < best.peers) {
    finding.say("NVLink reaches only {}, while {} reaches {}.",
                count_of(static_cast<size_t>(worst.peers), "peer"), best.gpu->label(), best.peers);
  } else if (worst.widest < best.widest) {
    finding.say("The bond to peers is at most NV{}, while {} has NV{}.", worst.widest, best.gpu->label(),
                best.widest);
  } else {
    finding.say("The bonds to peers add up to {} links, while those of {} add up to {}.", worst.sum,
                best.gpu->label(), best.sum);
  }
  std::vector<const Gpu*> gpus;
  for (const Bonds& row : short_rows) {
    gpus.push_back(row.gpu);
    finding.cite(row.evidence);
  }
  blame_gpus(finding.cite(best.evidence).finding(), gpus);
}

// A fault that every GPU shares, such as a dead NVSwitch, leaves the matrix even.
std::optional<std::string> describe_even_loss(const Machine& machine, const Matrix& matrix,
                                              const Bonds& best) {
  const auto model = nvlink_model_of(*best.gpu);
  if (!machine.platform.is_switched || (best.sum > 0 && (!model || best.widest >= model->links))) {
    return std::nullopt;
  }
  if (best.sum > 0 && model && model->is_before_hopper && matrix.gpus.size() < 8) {
    return std::nullopt;  // partial passthrough
  }
  const std::string bond = best.sum == 0 ? "no NVLink" : fmt::format("NV{}", best.widest);
  const std::string usual = model ? fmt::format("NV{}", model->links) : "NVLink";
  return fmt::format("The GPUs have {} between them, where this platform has {}.", bond, usual);
}

bool has_matrix_to_judge(const Machine& machine, Verdicts& out) {
  if (is_known_to_have_no_gpu(machine) || machine.gpus.total == 1) {
    return false;
  }
  if (!machine.matrix || machine.matrix->hides_nvlink) {
    out.skip(missing::gpu_matrix);
    return false;
  }
  return machine.matrix->gpus.size() > 1;
}

// GPUs with the same far peers, such as those of one socket, are named together.
std::string describe_far_peers(const Matrix& matrix) {
  std::map<int, std::vector<std::string>> peers_of;
  for (const auto& [low, high] : matrix.sys_pairs) {
    peers_of[low].push_back(std::to_string(high));
  }
  std::map<std::vector<std::string>, std::vector<std::string>> groups;
  for (const auto& [gpu, peers] : peers_of) {
    groups[peers].push_back(std::to_string(gpu));
  }
  std::set<std::string> parts;
  for (const auto& [peers, gpus] : groups) {
    parts.insert(fmt::format("GPU {} to {}", fmt::join(gpus, ","), fmt::join(peers, ",")));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

void check_bonds_are_even(const Machine& machine, Verdicts& out) {
  if (!has_matrix_to_judge(machine, out) || !machine.matrix) {
    return;
  }
  const Matrix& matrix = *machine.matrix;
  const std::vector<Bonds> rows = whole_rows(machine, matrix);
  const bool is_cut =
      std::ranges::any_of(matrix.cells, [&](const auto& row) { return row[matrix.gpus.size() - 1].empty(); });
  if (is_cut) {
    out.skip(missing::gpu_matrix);
  }
  if (rows.size() < 2) {
    return;
  }
  const Bonds best = std::ranges::max(rows, {}, &Bonds::sum);
  const std::vector<Bonds> short_rows = rows_with_fewer_links(rows, matrix);
  if (!short_rows.empty() && may_be_part_of_mesh(matrix)) {
    out.harmless("uneven NV1 and NV2 bonds are normal among some of the GPUs of a cube mesh");
  } else if (!short_rows.empty()) {
    report_asymmetry(short_rows, best, out);
  } else if (const auto loss = describe_even_loss(machine, matrix, best)) {
    out.fail(Subject::host(), rows.size()).say("{}", *loss).cite(best.evidence);
  } else if (best.sum > 0 && !is_cut) {
    out.pass(rows.size());
  }
}

void check_peers_share_a_socket(const Machine& machine, Verdicts& out) {
  if (!has_matrix_to_judge(machine, out) || !machine.matrix) {
    return;
  }
  const Matrix& matrix = *machine.matrix;
  const size_t pairs = matrix.gpus.size() * (matrix.gpus.size() - 1) / 2;
  if (matrix.sys_pairs.empty()) {
    if (whole_rows(machine, matrix).size() == matrix.gpus.size()) {
      out.pass(pairs);
    } else {
      out.skip(missing::gpu_matrix);
    }
    return;
  }
  const auto first_row = std::ranges::find(matrix.gpus, matrix.sys_pairs[0].first) - matrix.gpus.begin();
  const std::string which = matrix.sys_pairs.size() == pairs
                                ? (pairs > 1 ? "All pairs of GPUs" : "The two GPUs")
                                : fmt::format("{} of {} ({})", matrix.sys_pairs.size(),
                                              count_of(pairs, "GPU pair"), describe_far_peers(matrix));
  out.fail(Subject::host(), matrix.sys_pairs.size())
      .say(
          "{} can talk only over SYS, the link between CPU sockets. A tensor-parallel job that spans such a "
          "pair waits for that link in every layer.",
          which)
      .cite(matrix.row_evidence[static_cast<size_t>(first_row)]);
}

}  // namespace topotriage
