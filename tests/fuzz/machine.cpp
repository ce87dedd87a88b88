#include "tests/fuzz/machine.h"

#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/json_report.h"
#include "parsers/facts/text.h"

namespace topotriage::fuzz {
namespace {

bool is_register_file(std::string_view path) {
  return path.ends_with("/config") || path.ends_with("/vpd");
}

}  // namespace

Files small_machine(generator::Form form, std::string_view changes) {
  constexpr std::string_view description = R"(host node01
iommu off
root 0000:10 numa=0
  01.0 intel-root
    pex890
      pex890
        cx7
      pex890 slot=1
        rtx-pro-6000
)";
  return generator::generate(fmt::format("{}{}\n", description, changes), form);
}

const Files& small_sysfs() {
  static const Files sysfs = [] {
    Files files = small_machine(generator::Form::directory);
    std::erase_if(files, [](const auto& file) {
      return !is_register_file(file.first) && !file.first.ends_with("/modalias");
    });
    return files;
  }();
  return sysfs;
}

std::vector<std::string> register_paths() {
  std::vector<std::string> paths;
  for (const auto& [path, content] : small_sysfs()) {
    if (is_register_file(path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::string report_of_small_machine(std::string_view changes) {
  return json_report(diagnose_all(small_machine(generator::Form::text, changes)));
}

void read_files(const Files& files, InputReader& reader) {
  for (const auto& [path, content] : files) {
    Member member{.path = path};
    if (path.ends_with('/')) {
      member.type = Member::Type::directory;
      member.path.pop_back();
    } else if (content.starts_with("-> ")) {
      member.type = Member::Type::link;
      member.link_target = after(content, "-> ");
    }
    member.source = member.path;
    reader.read_member(member, content);
  }
}

Diagnosis diagnose_all(const Files& files, const Limits& limits) {
  InputReader reader({.limits = limits});
  read_files(files, reader);
  return analyze(reader.finish());
}

}  // namespace topotriage::fuzz
