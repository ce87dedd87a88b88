#include "analyzer/report/json_report.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/ranges.h>

#include "analyzer/compare/json_value.h"
#include "analyzer/compare/snapshot.h"
#include "analyzer/report/job_report.h"
#include "analyzer/report/phrases.h"
#include "parsers/facts/hostlist.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

Json device_json(const std::pair<const Address, PciDevice>& entry) {
  const PciDevice& device = entry.second;
  return {{"address", device.address},
          {"parent", or_null(device.parent)},
          {"numa_node", or_null(device.numa_node)},
          {"kind", to_string(device.kind)},
          {"model", or_null(device.model)},
          {"slot", or_null(device.slot)}};
}

Json fabric_json(const GpuFabric& fabric) {
  Json health = Json::object();
  for (const char* field : {"summary", "bandwidth", "route_recovery_in_progress", "route_unhealthy",
                            "access_timeout_recovery", "incorrect_configuration", "partition_assigned"}) {
    health[field] = fabric.health.contains(field) ? Json(fabric.health.at(field)) : Json();
  }
  return {{"state", to_string(fabric.state ? fabric.state->value : FabricState::unknown)},
          {"status", or_null(fabric.status)},
          {"clique_id", or_null(fabric.clique_id)},
          {"cluster_uuid", or_null(fabric.cluster_uuid)},
          {"health", health}};
}

Json gpu_json(const Gpu& gpu) {
  return {{"index", or_null(gpu.index)},
          {"address", or_null(gpu.address)},
          {"name", or_null(gpu.name)},
          {"uuid", or_null(gpu.uuid)},
          {"serial", or_null(gpu.serial)},
          {"module_id", or_null(gpu.module_id)},
          {"cross_numa_peers", gpu.cross_numa_peers},
          {"fabric", fabric_json(gpu.fabric)}};
}

Json fabric_manager_json(const Machine& machine) {
  const FabricManager& service = machine.services.fabric_manager;
  return {{"needed", or_null(machine.platform.needs_fabric_manager)},
          {"installed", or_null(service.is_installed)},
          {"active", or_null(service.is_active)},
          {"version", or_null(service.version)},
          {"reason", or_null(machine.platform.reason)}};
}

Json complex_json(const Complex& complex) {
  return {{"class", to_string(complex.topology_class)},
          {"gpus", complex.gpus},
          {"pfs", complex.pfs},
          {"dma", or_null(complex.dma)},
          {"numa_node", or_null(complex.numa_node)}};
}

Json topology_json(const Topology& topology) {
  Json error;
  if (!topology.errors.empty()) {
    error = {{"type", to_string(topology.errors.front().type)}, {"message", topology.errors.front().message}};
  }
  return {{"class", to_string(topology.topology_class)},
          {"error", error},
          {"complexes", json_list(topology.complexes, complex_json)}};
}

Json nic_json(const Nic& nic) {
  return {{"parent", or_null(nic.parent)}, {"pfs", nic.pfs}};
}

Json board_json(const NicBoard& board) {
  return {{"serial", or_null(board.serial)},
          {"model", or_null(board.model)},
          {"nics", json_list(board.nics, nic_json)}};
}

Json matrix_json(const std::optional<Matrix>& matrix) {
  if (!matrix) {
    return {};
  }
  return {{"gpus", matrix->gpus.size()},
          {"nics", matrix->nics.size()},
          {"min_nvlinks", matrix->min_nvlinks},
          {"sys_pairs", matrix->sys_pairs},
          {"partial", matrix->is_partial}};
}

Json event_json(const LogEvent* event) {
  return {{"kind", event->kind.name},           {"code", or_null(event->code)},
          {"device", or_null(event->device)},   {"count", event->count},
          {"variant", or_null(event->variant)}, {"boot", event->boot}};
}

Json events_json(const Machine& machine) {
  std::vector<const LogEvent*> events = reported_events(machine);
  std::ranges::stable_sort(events, {}, [](const LogEvent* event) {
    return std::tie(event->kind, event->code, event->device, event->variant, event->boot);
  });
  return json_list(events, event_json);
}

// `fix` is whole by itself; `commands` repeats its last lines for scripts.
Json finding_json(const Finding& finding, const std::vector<Source>& sources) {
  const auto evidence_json = [&](const Evidence& evidence) -> Json {
    return {{"source", evidence.source},
            {"line", or_null(line_in_file(evidence, sources))},
            {"text", evidence.text}};
  };
  std::string fix = finding.fix;
  for (const std::string& command : finding.commands) {
    fix += "\n" + command;
  }
  return {{"code", finding.code.name},
          {"severity", to_string(finding.severity)},
          {"blames", to_string(finding.blames)},
          {"action", to_string(finding.action)},
          {"reason", or_null(finding.reason)},
          {"message", finding.message},
          {"fix", fix},
          {"commands", finding.commands},
          {"boot_argument", or_null(finding.boot_argument)},
          {"devices", finding.devices},
          {"host", or_null(finding.host)},
          {"first_seen", or_null(iso_time(finding.first_seen))},
          {"last_seen", or_null(iso_time(finding.last_seen))},
          {"caused_by", or_null(finding.caused_by)},
          {"history", finding.is_history},
          {"evidence", json_list(finding.evidence, evidence_json)}};
}

Json check_json(const CheckTally& tally) {
  return {{"code", tally.code.name},  {"passed", tally.passed},   {"failed", tally.failed},
          {"skipped", tally.skipped}, {"ignored", tally.ignored}, {"reason", or_null(tally.lacking())}};
}

Json snapshot_device_json(const SnapshotDevice& device) {
  return {{"address", device.address}, {"kind", device.kind}, {"name", device.name},
          {"root", device.root},       {"path", device.path}, {"fields", device.fields}};
}

Json snapshot_json(const Snapshot& snapshot) {
  return {{"shows_all_devices", snapshot.shows_all_devices},
          {"shows_all_gpus", snapshot.shows_all_gpus},
          {"fields", snapshot.fields},
          {"devices", Json::array()}};
}

Json host_json(const HostVerdict& host) {
  return {
      {"name", or_null(host.name)}, {"verdict", to_string(host.verdict)}, {"action", to_string(host.action)}};
}

Json moment_json(const JobMoment& moment) {
  return {{"stage", to_string(moment.role)},
          {"time", or_null(iso_time(moment.when))},
          {"what", moment.what},
          {"hosts", or_null(compress_hostlist(moment.hosts))},
          {"ranks", moment.ranks}};
}

Json job_json(const std::optional<JobSummary>& job) {
  if (!job) {
    return {};
  }
  return {{"id", or_null(job->id)},
          {"outcome", to_string(job->outcome)},
          {"ranks", or_null(job->ranks)},
          {"restarts", job->restarts},
          {"suspects", job->suspects},
          {"suspect_ranks", job->suspect_ranks},
          {"account", json_list(job->account, moment_json)}};
}

Json window_json(const TimeWindow& window) {
  if (!window.is_set()) {
    return {};
  }
  return {{"since", or_null(iso_time(window.since.value_or(Moment{})))},
          {"until", or_null(iso_time(window.until.value_or(Moment{})))},
          {"lines_left_out", window.lines_left_out}};
}

Json source_json(const Source& source) {
  return {{"name", source.name}, {"formats", source.formats}};
}

Json unread_json(const std::vector<Source>& sources) {
  std::set<std::string> names;
  for (const Source& source : sources) {
    if (source.formats.empty()) {
      names.insert(source.name);
    }
  }
  return names;
}

// Moves `rest` to `text` as far as the list that `opening` starts, which is empty, and fills that list.
template <typename Range, typename Convert>
void fill_json_list(std::string& text, std::string_view& rest, std::string_view opening, const Range& items,
                    Convert convert) {
  text.append(before(rest, opening)).append(opening);
  rest = after(rest, opening);
  if (items.empty()) {
    return;
  }
  const std::string_view margin = before(opening, "\"");
  const std::string item_margin = fmt::format("{}  ", margin);
  for (const auto& item : items) {
    const std::string lines = json_text(convert(item));
    text += fmt::format("{}{},", item_margin, fmt::join(split(trim_right(lines), '\n'), item_margin));
  }
  text.pop_back();
  text += margin;
}

// A machine may have tens of thousands of devices, and as Json they take several times the room of their
// text. So the report is made with both lists of them empty, and they are written into it one at a time.
std::string with_devices(std::string_view report, const PciTree& pci, const Snapshot& snapshot) {
  constexpr size_t bytes_for_device = 400;
  std::string text;
  text.reserve(report.size() + (pci.devices.size() + snapshot.devices.size()) * bytes_for_device);
  fill_json_list(text, report, "\n  \"devices\": [", pci.devices, device_json);
  constexpr std::string_view snapshot_opening = "\n  \"snapshot\": {";
  text.append(before(report, snapshot_opening)).append(snapshot_opening);
  report = after(report, snapshot_opening);
  fill_json_list(text, report, "\n    \"devices\": [", snapshot.devices, snapshot_device_json);
  text += report;
  return text;
}

}  // namespace

std::string json_report(const Diagnosis& diagnosis) {
  const Machine& machine = diagnosis.machine;
  Json report;
  report["schema"] = report_schema;
  report["verdict"] = to_string(diagnosis.verdict);
  report["action"] = to_string(diagnosis.action());
  report["host"] = or_null(machine.host.name);
  report["hosts"] = json_list(verdicts_of_hosts(diagnosis), host_json);
  report["job"] = job_json(diagnosis.job);
  report["platform"] = or_null(machine.platform.name);
  report["guest"] = or_null(machine.host.is_guest);
  report["driver_version"] = or_null(machine.host.driver_version);
  report["devices"] = Json::array();
  report["gpus"] = json_list(machine.gpus.all, gpu_json);
  report["fabric_manager"] = fabric_manager_json(machine);
  report["topology"] = topology_json(machine.topology);
  report["nic_boards"] = json_list(machine.nic_boards, board_json);
  report["matrix"] = matrix_json(machine.matrix);
  report["events"] = events_json(machine);
  report["labels"] = diagnosis.labels.values;
  const auto with_lines = [&](const Finding& finding) { return finding_json(finding, machine.sources); };
  report["findings"] = json_list(diagnosis.findings, with_lines);
  report["ignored"] = json_list(diagnosis.ignored, with_lines);
  report["checks"] = json_list(diagnosis.checks, check_json);
  report["errors"] = machine.errors;
  report["sources"] = json_list(machine.sources, source_json);
  report["unread"] = unread_json(machine.sources);
  report["window"] = window_json(diagnosis.window);
  report["requests"] = diagnosis.requests;
  const Snapshot snapshot = snapshot_of(machine);
  report["snapshot"] = snapshot_json(snapshot);
  return with_devices(json_text(report), machine.pci, snapshot);
}

}  // namespace topotriage
