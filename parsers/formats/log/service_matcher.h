#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/formats/log/service_signatures.h"

namespace topotriage {

struct ServiceMatch {
  const ServiceSignature* signature = nullptr;
  std::map<std::string, std::string> fields;  // only those that the text shows
  size_t end = 0;
};

struct ServiceMatchOptions {
  // The text is known to come from one of the services, so it cannot be prose that mentions an error.
  bool is_logged = false;

  // Where two lines were joined. Only a match that crosses this position counts.
  std::optional<size_t> seam;
};

std::optional<ServiceMatch> match_service_message(std::string_view text, const ServiceMatchOptions& options);

}  // namespace topotriage
