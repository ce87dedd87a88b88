#include "analyzer/report/explain_cuda.h"

#include <string>

#include <fmt/format.h>

#include "analyzer/model/tables/cuda_releases.h"
#include "parsers/facts/text.h"

namespace topotriage {

std::optional<CodeExplanation> explain_cuda_error(const Rulebook& rulebook, std::string_view number_or_name) {
  for (const CudaStartError& error : cuda_start_errors()) {
    if (parse_integer(number_or_name) != error.number && to_lower(number_or_name) != to_lower(error.name)) {
      continue;
    }
    const Rule& entry = *rulebook.find_event(Event(error.event));
    return CodeExplanation{.title = fmt::format("CUDA error {}: {}", error.number, error.name),
                           .fields = {{"Text", std::string(error.text)},
                                      {"Meaning", std::string(error.meaning)},
                                      {"Finding", std::string(entry.code)},
                                      {"Fix", std::string(entry.fix)}},
                           .is_known = true};
  }
  return std::nullopt;
}

}  // namespace topotriage
