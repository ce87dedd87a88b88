// --version of the three services, and Fabric Manager's package in dpkg -l or rpm -qa.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view service_version_sample = R"(
Fabric Manager version is : 570.86.15
ii  nvidia-fabricmanager-570  570.86.15-1  amd64  Fabric Manager for NVSwitch based systems
)";

class ServiceVersionParser : public TextParser {
 public:
  explicit ServiceVersionParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text.starts_with("Fabric Manager version is")) {
      static const Pattern printed(R"(is ?: ?(\d+\.\d+(?:\.\d+)?)$)");
      return keep(Service::fabric_manager, printed.find(text), line);
    }
    if (text.starts_with("IMEX version is")) {
      static const Pattern printed(R"(is ?: ?(\d+\.\d+(?:\.\d+)?)$)");
      return keep(Service::imex, printed.find(text), line);
    }
    if (text.starts_with("OpenSM ") &&
        (contains(context_.source, "nvlsm") || contains(context_.section, "nvlsm"))) {
      static const Pattern printed(R"(^OpenSM (\d[\w.]*))");
      return keep(Service::nvlsm, printed.find(text), line);
    }
    if (text.starts_with("ii ") || text.starts_with("hi ") || text.starts_with("nvidia-fabric")) {
      static const Pattern package(R"(^(?:[ih]i +nvidia-fabricmanager(?:-\d+)? +|nvidia-fabric-?manager-))"
                                   R"((\d+\.\d+(?:\.\d+)?)-\d)");
      return keep(Service::fabric_manager, package.find(text), line);
    }
    return false;
  }

 private:
  bool keep(Service service, const std::optional<Captures>& version, const Line& line) {
    std::vector<ServiceVersion>& versions = context_.facts.services.versions;
    if (version && context_.facts.has_room_for_record(versions.size(), context_.source)) {
      versions.push_back({service, {std::string((*version)[1]), context_.evidence(line)}});
    }
    return version.has_value();
  }

  TextContext& context_;
};

}  // namespace

Format service_version_format() {
  return {.name = "fabric service version",
          .sample = service_version_sample,
          .by_text = make_text_parser<ServiceVersionParser>,
          .opening = {.cues = {"Manager version is", "IMEX version is", "OpenSM 2", "nvidia-fabricmanager-",
                               "nvidia-fabricmanager ", "nvidia-fabric-manager-"},
                      .is_in_logs = true}};
}

}  // namespace topotriage
