#include "analyzer/report/picture_marks.h"

#include "rulegen/ids.h"

namespace topotriage {
namespace {

// A finding blames its first device and those like it. The others, such as the port above, only take part.
bool is_blamed(const Machine& machine, const Finding& finding, Address address) {
  const PciDevice* first = machine.pci.find(finding.devices.front());
  const PciDevice* device = machine.pci.find(address);
  return device == nullptr ||
         (first == nullptr ? device->kind != DeviceKind::bridge : device->kind == first->kind);
}

}  // namespace

std::string_view sign_of(Severity severity) {
  return severity == Severity::error ? "✕" : severity == Severity::warning ? "▲" : "○";
}

std::string Mark::badge() const {
  return fmt::format("{} {}", is_consequence ? consequence_sign : sign_of(severity), number);
}

std::vector<Mark> marks_of_findings(const Diagnosis& diagnosis) {
  std::vector<Mark> marks;
  marks.reserve(diagnosis.findings.size());
  size_t roots = 0;
  for (const Finding& finding : diagnosis.findings) {
    marks.push_back(
        {.severity = finding.severity,
         .is_consequence = finding.caused_by.has_value(),
         .number = finding.caused_by ? marks.at(*finding.caused_by).number : ++roots,
         .text = finding.caused_by && !finding.brief.empty() ? finding.brief : std::string(finding.code),
         .is_on_link = finding.is_in(group::weak_link)});
  }
  return marks;
}

std::map<Address, DeviceFindings> findings_by_device(const Diagnosis& diagnosis) {
  const std::vector<Mark> marks = marks_of_findings(diagnosis);
  std::map<Address, DeviceFindings> by_device;
  for (size_t position = 0; position < marks.size(); ++position) {
    const Finding& finding = diagnosis.findings[position];
    for (const Address address : finding.devices) {
      DeviceFindings& known = by_device[address];
      known.positions.insert(position);
      if (finding.severity != Severity::info && is_blamed(diagnosis.machine, finding, address)) {
        known.marks.push_back(marks[position]);
      }
    }
  }
  return by_device;
}

}  // namespace topotriage
