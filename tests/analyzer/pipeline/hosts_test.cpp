#include <nlohmann/json.hpp>

#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/json_report.h"
#include "analyzer/report/junit.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tests/support/host_samples.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/machines.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

const std::string lost_gpu_in_dmesg = xid_line(900, "3b", 79, "GPU has fallen off the bus.");

// As pdsh prints it: a line of each host in turn.
std::string interleaved_by_pdsh(const std::map<std::string, std::string>& outputs) {
  std::multimap<size_t, std::string> rows;
  for (const auto& [host, output] : outputs) {
    size_t number = 0;
    for (const std::string_view line : split(output, '\n')) {
      rows.emplace(number++, fmt::format("{}: {}\n", host, line));
    }
  }
  std::string text;
  for (const auto& [number, row] : rows) {
    text += row;
  }
  return text;
}

// The fixture's files in a folder, under another host name.
void add_fixture_as(std::string_view fixture, const std::string& host, Files& files) {
  const std::string own_name = diagnose_fixture(fixture).machine.host.name.value();
  for (auto [path, content] : fixture_files(fixture)) {
    for (size_t at = content.find(own_name); at != std::string::npos; at = content.find(own_name, at + 1)) {
      content.replace(at, own_name.size(), host);
    }
    files[fmt::format("{}-capture/{}", fixture, path)] = content;
  }
}

}  // namespace

TEST_CASE("one host's good start clears nothing on another") {
  const std::string failure = fm_refused("Apr  3 10:00:00 ash1");
  CHECK(roots_by_host(diagnose_text(failure + fm_came_up("Apr  3 10:05:00 ash2"))) ==
        Codes{"ash1:fm-version-mismatch"});
  CHECK(alarms(diagnose_text(failure + fm_came_up("Apr  3 10:05:00 ash1"))).empty());
}

TEST_CASE("equal addresses on two hosts are two parts, and the earlier fault comes first") {
  const Diagnosis diagnosis =
      diagnose_text(gpu_fell_off("Apr  3 10:00:09 ash1") + gpu_fell_off("Apr  3 10:00:00 ash2"));
  CHECK(roots_by_host(diagnosis) == Codes{"ash2:gpu-off-bus", "ash1:gpu-off-bus"});
  CHECK(diagnosis.machine.host.name == "ash2");
  CHECK(diagnosis.machine.errors.empty());
}

TEST_CASE("a short name and its FQDN are one host, and addresses stay whole") {
  const auto hosts = [](const std::string& one, const std::string& other) {
    return host_names_of(
        diagnose_text(gpu_fell_off("Apr  3 10:00:00 " + one) + gpu_fell_off("Apr  3 10:00:09 " + other)));
  };
  CHECK(hosts("ash1", "ASH1.east.example") == Codes{"ash1"});
  CHECK(hosts("ash1.west.example", "ash1.east.example") == Codes{"ash1.east.example", "ash1.west.example"});
  CHECK(hosts("10.1.0.1", "10.1.0.2") == Codes{"10.1.0.1", "10.1.0.2"});
  CHECK(hosts("localhost", "ash1") == Codes{"ash1"});
}

TEST_CASE("what names no host goes to the only host, or else clears no one's fault") {
  const std::string failure = fm_refused("2026-04-03T10:00:00Z ash1");
  const std::string start = fm_came_up("2026-04-03T10:05:00Z");
  CHECK(alarms(diagnose_files({{"a", failure}, {"b", start}})).empty());

  const Diagnosis several =
      diagnose_files({{"a", failure + fm_came_up("2026-04-03T10:01:00Z ash2")}, {"b", start}});
  CHECK(roots_by_host(several) == Codes{"ash1:fm-version-mismatch"});
  CHECK(host_names_of(several) == Codes{"", "ash1", "ash2"});
}

TEST_CASE("listings that pdsh interleaved are read host by host") {
  std::map<std::string, std::string> outputs;
  for (int host = 100; host < 200; ++host) {
    outputs[fmt::format("ash{}", host)] =
        sample_query(host == 163 ? "    GPU Recovery Action : Reset\n" : "");
  }
  const Diagnosis diagnosis = diagnose_text(interleaved_by_pdsh(outputs));
  CHECK(roots_by_host(diagnosis) == Codes{"ash163:gpu-reset-required"});
  CHECK(diagnosis.machine.errors.empty());
  REQUIRE(diagnosis.hosts.size() == outputs.size());
  CHECK(diagnosis.hosts.back().machine.gpus.all.size() == 1);
}

TEST_CASE("a dshbak block is of each host in its banner, and a prompt's of its host") {
  const std::string dashes = "---------------\n";
  CHECK(roots_by_host(diagnose_text(dashes + "ash[1-2] (2)\n" + dashes + lost_gpu_in_dmesg + dashes +
                                    "ash3\n" + dashes + quiet_boot())) ==
        Codes{"ash1:gpu-off-bus", "ash2:gpu-off-bus"});
  CHECK(roots_by_host(diagnose_text("root@ash1:~# dmesg\n" + quiet_boot() + "root@ash2:~# dmesg\n" +
                                    lost_gpu_in_dmesg)) == Codes{"ash2:gpu-off-bus"});
  CHECK(roots_by_host(diagnose_text("me@login1:~$ cat remote.log\n" +
                                    gpu_fell_off("Apr  3 10:00:00 ash1"))) == Codes{"ash1:gpu-off-bus"});
}

TEST_CASE("the captures of two hosts are judged as each is alone") {
  Files files;
  add_fixture_as("hgx-h100-gpu-off-bus", "ash2", files);
  add_fixture_as("gb300", "ash1", files);
  const Diagnosis diagnosis = diagnose_files(files);
  REQUIRE(host_names_of(diagnosis) == Codes{"ash1", "ash2"});
  CHECK(diagnosis.machine.errors.empty());
  CHECK(diagnosis.hosts[0].verdict == Verdict::clean);
  CHECK(alarms(diagnosis) == alarms(diagnose_fixture("hgx-h100-gpu-off-bus")));
  CHECK(has_error(only_machine(facts_of_files(files)).errors, ErrorType::input_mixed));
}

TEST_CASE("the names in one capture's logs are aliases") {
  const std::string log = fm_refused("Apr  3 10:00:00 ubuntu") + fm_came_up("Apr  3 10:05:00 ash1");
  const Diagnosis captured =
      diagnose_files({{"sos/proc/sys/kernel/hostname", "ash1\n"}, {"sos/var/log/syslog", log}});
  CHECK(host_names_of(captured) == Codes{"ash1"});
  CHECK(alarms(captured).empty());
  CHECK(host_names_of(diagnose_text(log)) == Codes{"ash1", "ubuntu"});
}

TEST_CASE("a folder or a file for each host names it") {
  CHECK(roots_by_host(
            diagnose_files({{"node01/dmesg.txt", quiet_boot()}, {"node02/dmesg.txt", lost_gpu_in_dmesg}})) ==
        Codes{"node02:gpu-off-bus"});
  CHECK(roots_by_host(diagnose_files({{"dmesg-node01.txt", lost_gpu_in_dmesg},
                                      {"dmesg-node02.txt", quiet_boot()}})) == Codes{"node01:gpu-off-bus"});
  CHECK(roots_by_host(diagnose_files({{"a/syslog", fm_came_up("Apr  3 10:00:00 ash1")},
                                      {"b/syslog", fm_came_up("Apr  3 10:00:00 ash2")},
                                      {"b/dmesg", lost_gpu_in_dmesg}})) == Codes{"ash2:gpu-off-bus"});
  for (const std::string stem : {"dmesg", "gpu", "part", "kern.log."}) {
    CAPTURE(stem);
    CHECK(diagnose_files({{stem + "1", quiet_boot()}, {stem + "2", lost_gpu_in_dmesg}}).hosts.empty());
  }
}

TEST_CASE("an error that belongs to no host still denies the all-clear") {
  Files files = {{"node01.txt", quiet_boot()}, {"node02.txt", quiet_boot()}};
  CHECK(diagnose_files(files).verdict == Verdict::clean);
  files["notes.txt"] = std::string("\xff\xfeN\0V\0", 6);
  CHECK(diagnose_files(files).verdict == Verdict::inconclusive);
}

TEST_CASE("a central log of 2,048 hosts names the one at fault") {
  std::string log;
  for (int host = 0; host < 2048; ++host) {
    const std::string prefix = fmt::format("Apr  3 10:00:00 ash{:04}", host);
    log += host == 1400 ? fm_refused(prefix) : fm_came_up(prefix);
  }
  const Diagnosis diagnosis = diagnose_text(log);
  CHECK(diagnosis.hosts.size() == 2048);
  CHECK(roots_by_host(diagnosis) == Codes{"ash1400:fm-version-mismatch"});
  CHECK(contains(text_report(diagnosis, {}), "ash[0000-1399,1401-2047]"));
}

TEST_CASE("every report says which host, and on which day") {
  const Diagnosis diagnosis = diagnose_text(fm_came_up("2026-04-03T10:00:00+02:00 ash1") +
                                            gpu_fell_off("2026-04-03T10:05:00+02:00 ash2"));
  for (const std::string& report : {text_report(diagnosis, {}), markdown_report(diagnosis),
                                    html_report(diagnosis, ""), junit_report(diagnosis, Severity::warning)}) {
    CHECK(contains(report, "ash2"));
    CHECK(contains(report, "2026-04-03 10:05:00 +02:00"));
  }
  const auto json = nlohmann::json::parse(json_report(diagnosis));
  CHECK(json["host"] == "ash2");
  CHECK(json["action"] == "power-cycle");
  CHECK(json["hosts"][0]["action"] == "none");
  CHECK(json["hosts"][1] ==
        nlohmann::json{{"name", "ash2"}, {"verdict", "fault"}, {"action", "power-cycle"}});
  CHECK(json["findings"][0]["host"] == "ash2");
  CHECK(json["findings"][0]["first_seen"] == "2026-04-03T08:05:00Z");
}

TEST_CASE("a host that logs nothing of note in a central syslog is listed, and gets no other's fault") {
  std::string log;
  for (int i = 0; i < 300; ++i) {
    log += "Mar 02 03:00:00 gpu01 cron[7]: session opened\n";
  }
  log += "Mar 02 03:10:00 gpu02 cron[7]: session opened\n";
  log += "Mar 02 03:12:00 gpu01 kernel: NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n";
  const Diagnosis diagnosis = diagnose_text(log);
  REQUIRE(diagnosis.hosts.size() == 2);
  CHECK(diagnosis.hosts[0].verdict == Verdict::fault);
  CHECK(diagnosis.hosts[1].verdict == Verdict::inconclusive);
}

TEST_CASE("the driver's lines of two boots, pasted newest first, are two boots") {
  const auto load = [](std::string_view time, std::string_view version) {
    return fmt::format("Mar 02 {} gpu01 kernel: NVRM: loading NVIDIA UNIX x86_64 Kernel Module  {}\n", time,
                       version);
  };
  const Diagnosis diagnosis = diagnose_text(load("18:00:00", "570.86.15") + load("09:00:00", "565.57.01"));
  CHECK(diagnosis.machine.timeline.driver_version->value == "570.86.15");
  CHECK(diagnosis.machine.timeline.driver_load->evidence.line == 1);
}

TEST_CASE("the headings of a bug report's logs give their boots in a paste of that part alone") {
  const Diagnosis diagnosis = diagnose_text("  journalctl -b -2:\n" + lost_gpu_in_dmesg);
  CHECK(diagnosis.machine.timeline.events.at(0).boot == -2);
}

}  // namespace topotriage
