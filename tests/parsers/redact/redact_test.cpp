// redact_text and redact_files also check that the report stays the same.
#include "tests/support/redact.h"

#include <numeric>

#include "parsers/facts/text.h"
#include "parsers/formats/pci/topo_dump_item.h"
#include "parsers/redact/device_data.h"
#include "tools/generator/generate.h"

namespace topotriage {
namespace {

using namespace std::string_literals;

const std::string xid_for_redaction = "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n";

std::string scrubbed_alone(std::string_view line) {
  Scrubber scrubber(Limits().records);
  scrubber.learn_line(line);
  return scrubber.scrub(line);
}

int vpd_sum(std::string_view vpd) {
  const std::string_view summed = vpd.substr(0, vpd.find("RV") + 4);
  return static_cast<uint8_t>(std::accumulate(summed.begin(), summed.end(), 0));
}

std::string vpd_with_identifiers() {
  std::string fields;
  for (const std::string field : {"PNMCX755106AS", "SNMT2340X00777  ", "V3a1b2c3d4e5f60718293a4b5c6d7e8f90",
                                  "VUMT2340X00777MLNXS0D0F0", "V11.2.3.4", "YAACME-4711", "RV?"}) {
    fields += field.substr(0, 2) + static_cast<char>(field.size() - 2) + field.substr(2);
  }
  std::string vpd = "\x82\3\0NIC\x90"s + static_cast<char>(fields.size()) + '\0' + fields + "\x78" + "stale";
  vpd[vpd.find("RV") + 3] = static_cast<char>('?' - vpd_sum(vpd));
  return vpd;
}

// The serial number is the second extended capability.
std::string config_with_serial() {
  std::string config(0x160, '\0');
  config.replace(0, 4, "\xb3\x15\x21\x10");
  config.replace(0x100, 4, "\x0e\x00\x81\x14"s);
  config.replace(0x148, 12, "\x03\x00\x01\x00\xc8\xa4\xba\x01\x03\x24\xe9\xb8"s);
  return config;
}

}  // namespace

TEST_CASE("redact: each kind of identifier is replaced") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"Mar  3 18:39:18 saturn.acme.de kernel: saturn",
       "Mar  3 18:39:18 host1.domain1.example kernel: host1"},
      {"db01: GPU 0: NVIDIA H100", "host1: GPU 0: NVIDIA H100"},
      {"(lab) alice@gpu07:~/merger$ nvidia-smi", "(~) user1@host1:~$ nvidia-smi"},
      {"[root@gpu07 merger]# pdsh -w a[1-4] dmesg", "[root@host1 ~]# pdsh -w ~ dmesg"},
      {"$ ssh -p 22 gpu07 dmesg", "$ ssh -p 22 host1 dmesg"},
      {"cannot open /home/alice/x for alice", "cannot open /home/user1/x for user1"},
      {"job-7:12:34 [0] NCCL WARN", "host1:12:34 [0] NCCL WARN"},
      {"Switch 0xb83fd20300aa11bb MF0;rack7:N5110", "Switch 0xee00000000000001 MF0;host1:N5110"},
      {"b83f:d203:00aa:11bb is 0xB83FD20300AA11BB", "ee00:0000:0000:0001 is 0xEE00000000000001"},
      {"to 10.1.2.3:50000, 10.1.2.4 and 10.1.2.3.", "to 198.18.0.1:50000, 198.18.0.2 and 198.18.0.1."},
      {"to [fd12:3::7]:80 or fd12:3:0:0:0:0:0:7", "to [2001:db8::0:1]:80 or 2001:db8::0:1"},
      {"a0:88:c2:11:22:33 enxa088c2112233", "ee:00:00:00:00:01 enxee0000000001"},
      {"(UUID: GPU-5269b708-678a-b1a8-60f0-c90406537486)",
       "(UUID: GPU-ee000000-0000-0000-0000-000000000001)"},
      {"<serial>1650522003820</serial>", "<serial>9000000000001</serial>"},
      {"switch chassis sn MT2443X01234, slot 7", "switch chassis sn S00000000001, slot 7"},
      {"0, NVIDIA H100, 1650522003820, P0", "0, NVIDIA H100, 9000000000001, P0"},
      {"ro ds=http://acme/n7 rd.luks_key=abc quiet", "ro ds=http://~ rd.luks_key=~ quiet"},
      {"[pod/acme-7/fm] started", "[pod/~] started"},
  };
  for (const auto& [line, expected] : cases) {
    CHECK(scrubbed_alone(line) == expected);
  }
}

TEST_CASE("redact: versions, PCI addresses and values that name nobody stay") {
  for (const std::string_view line : {
           "Driver Version : 550.90.07, VBIOS 96.00.74.00.01, 6.8.0-45-generic",
           "DMI: Acme G8/0X1, BIOS 2.4.1.7 05/06/2024",
           "Firmware version: 1.2.3.4",
           "ClusterUUID : 00000000-0000-0000-0000-000000000000",
           "Serial Number : N/A",
           "0000:19:00.0 00000000:19:00.0 (PCI:0000:3b:00) [10de:2330] 12:30:45",
           "00:1f.5 Serial bus controller: Amazon.com, Inc. Device 1bca",
           "BAR 2 [mem 0x0000200000000000-0x00003fffffffffff 64bit pref]",
           "0.0.0.0 127.0.0.1 ::1 std::bad_alloc",
           "root@localhost:~# systemctl status getty@tty1.service",
       }) {
    CHECK(scrubbed_alone(line) == line);
  }
}

TEST_CASE("redact: unused lines and files go, and line numbers stay") {
  const RedactedCopy copy =
      redact_files({{"acme-ticket/notes.txt", "Dear Bob\n"},
                    {"acme-ticket/gpu07-dmesg.txt",
                     "Hello from Initech\n\nalice@gpu07:~$ mysql -phunter2\nalice@gpu07:~$ dmesg\n"
                     "[    1.000000] audit: payroll\n[    2.000000] " +
                         xid_for_redaction}});
  CHECK(copy.files.size() == 2);
  CHECK(copy.files.at("name1-name2/host1-dmesg.txt") ==
        "~\n\nuser1@host1:~$ ~\nuser1@host1:~$ dmesg\n[    1.000000] ~\n[    2.000000] " + xid_for_redaction);
}

TEST_CASE("redact: a name is replaced before the line that gives it away") {
  const RedactedCopy copy =
      redact_files({{"a.log", "[Mar 03 2025 18:39:20] [ERROR] [tid 9] failed to reach saturn\n"},
                    {"etc/nvidia-imex/nodes_config.cfg", "# Bob's rack\nsaturn\ndb1\nsaturn\n"}});
  CHECK(copy.holds("failed to reach host1\n"));
  CHECK(copy.files.at("etc/nvidia-imex/nodes_config.cfg") == "# ~\nhost1\nhost2\nhost1\n");
}

TEST_CASE("redact: a host that is called after a word of the signatures leaves them whole") {
  CHECK(redact_text("Mar  3 18:39:18 fallen kernel: " + xid_for_redaction)
            .holds("host1 kernel: " + xid_for_redaction));
}

TEST_CASE("redact: lines that a format remembers without taking them are kept") {
  CHECK(redact_text("Model: \t NVIDIA H100\nIRQ: 87\nGPU UUID: GPU-5269b708-678a-b1a8-60f0-c90406537486\n"
                    "Bus Location: \t 0000:1a:00.0\n")
            .holds("NVIDIA H100"));
  CHECK(redact_text(
            "saturn: GPU 00000000:19:00.0\nsaturn:     Fabric\nsaturn:         State    : In Progress\n")
            .holds("host1:     Fabric\n"));
}

TEST_CASE("redact: the journal's JSON keeps only the fields in use") {
  const RedactedCopy copy = redact_text(
      R"({"__REALTIME_TIMESTAMP":"1741027158000000","_HOSTNAME":"saturn","_MACHINE_ID":"payroll",)"
      R"("_TRANSPORT":"kernel","MESSAGE":"NVRM: Xid (PCI:0000:3b:00): 79, on\tsaturn"})"
      "\n");
  CHECK(all_logs(copy.facts).events.size() == 1);
  CHECK(!copy.holds("saturn"));
  CHECK(!copy.holds("payroll"));
}

TEST_CASE("redact: hwloc keeps only the details in use") {
  const RedactedCopy copy = redact_text(
      R"(<topology version="2.0"><object type="Machine"><info name="HostName" value="saturn"/>)"
      R"(<info name="DMIBoardAssetTag" value="Initech"/><info name="DMIBIOSVersion" value="1.2.3.4"/></object></topology>)");
  CHECK(!copy.holds("saturn"));
  CHECK(!copy.holds("Initech"));
  CHECK(copy.holds("1.2.3.4"));
}

TEST_CASE("redact: VPD keeps its layout and its checksum") {
  Scrubber scrubber(Limits().records);
  std::string original = vpd_with_identifiers();
  const std::string vpd = redact_vpd(original, scrubber);
  CHECK(vpd.size() == original.size());
  CHECK(vpd_sum(vpd) == 0);
  for (const char* kept : {"MCX755106AS", "S00000000001  V3", "S00000000001MLNXS0D0F0", "1.2.3.4"}) {
    CHECK(contains(vpd, kept));
  }
  // Nothing gets through wherever it is cut.
  for (size_t size = 0; size <= original.size(); ++size) {
    const std::string part = redact_vpd(original.substr(0, size), scrubber);
    for (const char* gone : {"MT23", "a1b2", "ACME", "stale"}) {
      CHECK(!contains(part, gone));
    }
  }
  ++original[original.find("RV") + 3];
  CHECK(vpd_sum(redact_vpd(original, scrubber)) == 1);
}

TEST_CASE("redact: the device serial number is one value in sysfs, a dump, and lspci's text and hex") {
  const std::string config = config_with_serial();
  std::string lspci =
      "01:00.0 Infiniband controller: Mellanox Technologies MT2910 Family [ConnectX-7]\n"
      "\tControl: I/O- Mem+\n"
      "\tCapabilities: [148 v1] Device Serial Number b8-e9-24-03-01-ba-a4-c8\n";
  for (size_t i = 0; i < config.size(); ++i) {
    lspci += fmt::format("{} {:02x}{}", i % 16 == 0 ? fmt::format("{:02x}:", i) : "",
                         static_cast<uint8_t>(config[i]), i % 16 == 15 ? "\n" : "");
  }
  const std::string folder = "sys/devices/pci0000:00/0000:01:00.0";
  const RedactedCopy copy =
      redact_files({{folder + "/config", config},
                    {folder + "/net/eth0/address", "a0:88:c2:11:22:33\n"},
                    {"proc/bus/pci/01/00.0", config},
                    {"lspci.txt", lspci},
                    {"dump.json", fmt::format(R"([{{"config": "{}", "realpath": "/{}"}}])",
                                              pack_dump_bytes(config), folder)}});

  const std::string expected = std::string(config).replace(0x14c, 8, "\1\0\0\0\0\0\0\xee"s);
  CHECK(copy.files.at(folder + "/config") == expected);
  CHECK(copy.files.at("proc/bus/pci/01/00.0") == expected);
  CHECK(contains(copy.files.at("dump.json"), pack_dump_bytes(expected)));
  CHECK(copy.holds("Device Serial Number ee-00-00-00-00-00-00-01\n"));
  CHECK(copy.holds("03 00 01 00 01 00 00 00\n150: 00 00 00 ee 00"));
  CHECK(copy.files.contains(folder + "/net/eth0"));
  CHECK(!copy.holds("a0:88"));
}

TEST_CASE("redact: only the ports of listening sockets stay") {
  const RedactedCopy copy = redact_files({{"proc/net/tcp",
                                           "0: 0302010A:1A0A 00000000:0000 0A 0:0 0:0 0 1000\n"
                                           "1: 0302010A:0016 0402010A:C001 01 0:0 0:0 0 1000\n"}});
  CHECK(copy.files.at("proc/net/tcp") == "0: 00000000:1A0A 00000000:0000 0A\n~\n");
}

TEST_CASE("redact: damage to the input stays a typed error") {
  const auto has_error_in_copy = [](const Files& files, ErrorType type) {
    return has_error(redact_files(files).facts.errors, type);
  };
  std::string bundle = generator::generate("include pcie-box", generator::Form::bundle).begin()->second;
  CHECK(
      has_error_in_copy({{"a.tar.gz", bundle.substr(0, bundle.size() * 3 / 4)}}, ErrorType::input_truncated));
  bundle[bundle.size() - 6] ^= 1;
  CHECK(has_error_in_copy({{"a.tar.gz", bundle}}, ErrorType::input_corrupt));
  CHECK(has_error_in_copy({{"a.txt", xid_for_redaction}, {"b.txt", "\xff\xfeN\0"s}},
                          ErrorType::input_unrecognized));

  const std::string manifest = "topotriage-bundle\t1\nitem\tcommands/a.txt\tok\t0\t2\ttrue\nend\n";
  const auto with_saved_file = [&](const std::string& content) {
    return Files{{"topotriage-manifest.txt", manifest}, {"commands/a.txt", content}};
  };
  CHECK(!has_error_in_copy(with_saved_file("no\nuse\n"), ErrorType::input_truncated));
  CHECK(has_error_in_copy(with_saved_file("no\n"), ErrorType::input_truncated));
  CHECK(has_error_in_copy(with_saved_file(xid_for_redaction), ErrorType::input_truncated));
}

TEST_CASE("redact: too many identifiers stop it") {
  Scrubber scrubber({.flag = "max-records", .value = 1});
  CHECK_THROWS_AS(scrubber.scrub("10.0.0.1 10.0.0.2"), Failure);
}

}  // namespace topotriage
