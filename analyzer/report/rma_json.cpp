#include <set>

#include "analyzer/compare/json_value.h"
#include "analyzer/report/rma_report.h"

namespace topotriage {
namespace {

Json suspect_part_json(const SuspectPart& part) {
  const Machine& machine = *part.machine;
  std::set<std::string_view> codes;
  for (const Finding* finding : part.findings) {
    codes.insert(finding->code.name);
  }
  const auto error_json = [&](const PartError& error) {
    return Json{{"source", error.evidence.source},
                {"line", or_null(line_in_file(error.evidence, machine.sources))},
                {"text", error.evidence.text},
                {"time", or_null(iso_time(error.when))},
                {"count", error.count}};
  };
  const auto criterion_json = [](const ReturnCriterion& criterion) {
    return Json{{"rule", criterion.rule}, {"met", or_null(criterion.is_met)}};
  };
  const auto request_json = [](const MissingDetail& detail) {
    return Json{{"field", detail.field}, {"what", detail.what}, {"command", or_null(detail.command)}};
  };
  return {
      {"kind", to_string(part.kind)},
      {"host", or_null(part.host)},
      {"name", or_null(part.name)},
      {"address", or_null(part.address)},
      {"model", or_null(part.model)},
      {"serial", or_null(part.serial)},
      {"uuid", or_null(part.uuid)},
      {"part_number", or_null(part.part_number)},
      {"board_part_number", or_null(part.board_part_number)},
      {"firmware", or_null(part.firmware)},
      {"inforom", or_null(part.inforom)},
      {"slot", or_null(part.slot)},
      {"module_id", or_null(part.module_id)},
      {"server", {{"model", or_null(machine.host.product)}, {"bios", or_null(machine.host.bios_version)}}},
      {"action", to_string(part.action())},
      {"codes", codes},
      {"evidence", json_list(errors_of_part(part), error_json)},
      {"meets_criteria", or_null(part.meets_criteria())},
      {"criteria", json_list(part.criteria, criterion_json)},
      {"missing", json_list(part.missing, [](const MissingDetail& detail) { return Json(detail.field); })},
      {"requests", json_list(part.missing, request_json)}};
}

}  // namespace

std::string rma_json(const Diagnosis& diagnosis, const std::vector<SuspectPart>& parts) {
  return json_text({{"schema", report_schema},
                    {"verdict", to_string(diagnosis.verdict)},
                    {"parts", json_list(parts, suspect_part_json)},
                    {"errors", diagnosis.machine.errors}});
}

}  // namespace topotriage
