#include "analyzer/report/explain_codes.h"

#include <fmt/ranges.h>

#include "analyzer/rules/gpu/nvlink5.h"
#include "analyzer/rules/gpu/xids.h"
#include "analyzer/rules/nvlink/sxids.h"

namespace topotriage {
namespace {

CodeExplanation explain_unknown_code(std::string title, std::string_view meaning) {
  return {.title = std::move(title), .fields = {{"meaning", std::string(meaning)}}, .is_known = false};
}

std::string describe_nvlink5_case(const Nvlink5Advice& row) {
  std::string text(row.unit);
  if (!row.subcodes.empty()) {
    text += fmt::format(", subcode {:#04x}", fmt::join(row.subcodes, ", "));
  }
  if (row.status_bits != 0) {
    text += fmt::format(", status bits {:#04x}", row.status_bits);
  }
  return fmt::format("{}: {}", text, row.advice);
}

}  // namespace

CodeExplanation explain_xid(int code) {
  const XidEntry* entry = find_xid(code);
  if (entry == nullptr) {
    return explain_unknown_code(fmt::format("Xid {}", code), xid_meaning(code));
  }
  CodeExplanation explanation{.title = fmt::format("Xid {}: {}", code, entry->name), .is_known = true};
  auto& fields = explanation.fields;
  fields.emplace_back("meaning", xid_meaning(code));
  fields.emplace_back("class", fmt::format("{} (model-labelled)", to_string(entry->error_class)));
  fields.emplace_back("action", entry->procedure.empty() ? to_string(entry->action) : entry->procedure);
  const std::string_view if_fatal = finding_code_for_xid(code, "fatal");
  const std::string_view if_not = finding_code_for_xid(code, "non-fatal");
  fields.emplace_back("finding",
                      if_fatal == if_not ? std::string(if_fatal) : fmt::format("{} or {}", if_fatal, if_not));
  for (const Nvlink5Advice& row : nvlink5_advice_table()) {
    if (row.xid == code) {
      fields.emplace_back("case", describe_nvlink5_case(row));
    }
  }
  return explanation;
}

CodeExplanation explain_sxid(int code) {
  const SxidEntry* entry = find_sxid(code);
  if (entry == nullptr) {
    return explain_unknown_code(fmt::format("SXid {}", code), sxid_meaning(code));
  }
  return {.title = fmt::format("SXid {}: {}", code, entry->name),
          .fields = {{"meaning", std::string(sxid_meaning(code))},
                     {"class", fmt::format("{} (model-labelled)", to_string(entry->error_class))},
                     {"fatality",
                      fmt::format("{}; the word in the log line outranks this", to_string(entry->fatality))},
                     {"action", std::string(to_string(entry->action))}},
          .is_known = true};
}

}  // namespace topotriage
