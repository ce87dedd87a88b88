#include "parsers/formats/pci/config_space.h"

#include <random>

#include "parsers/formats/pci/vpd.h"
#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

PciFunction decode_sample(std::string_view bytes) {
  return decode_config_space(pci_address("0000:17:01.0"), bytes, {"config", std::nullopt, {}});
}

// A downstream port at 16 GT/s x8 of 32 GT/s x16, whose list runs 0x100, 0x250 and back to ACS at 0x170.
ConfigSample port_sample() {
  ConfigSample port(0x1000, 0xc030, 0x060400);
  port.put8(0x19, 0x19).put8(0x1a, 0x1b).put16(0x42, 0x62).put32(0x4c, 0x105).put16(0x52, 0x84);
  port.extended(0x100, 0x03, 0x250).extended(0x250, 0x26, 0x170).extended(0x170, 0x0d, 0);
  return port.put16(0x174, 0x5f).put16(0x176, 0x1d);
}

std::string vpd_sample() {
  using namespace std::string_literals;
  return "\x82\x05\x00NIC  \x90\x13\x00SN\x06MT01  V3\x03"
         "abcRV\x01\x00\x78"s;
}

}  // namespace

TEST_CASE("config space gives ids, buses, port type and link") {
  const PciFunction port = decode_sample(port_sample().bytes);
  CHECK(port.vendor_id == 0x1000);
  CHECK(port.class_code == 0x060400);
  CHECK(port.buses.value().subordinate == 0x1b);
  CHECK(port.port_type == PortType::downstream_port);
  CHECK(port.link_limit.value().value == LinkMode{5, 16});
  CHECK(port.link.value().value == LinkMode{4, 8});
  CHECK_FALSE(port.damage);
}

TEST_CASE("a capability list that points backwards is followed") {
  const PciFunction port = decode_sample(port_sample().bytes);
  CHECK(port.acs.value().value == Acs{true, 0x5f, 0x1d});
  CHECK_FALSE(port.ats.value().value.is_present);
}

TEST_CASE("a looping list ends, and what lies past it is unknown") {
  const PciFunction extended = decode_sample(port_sample().extended(0x250, 0x26, 0x100).bytes);
  CHECK(extended.damage);
  CHECK_FALSE(extended.acs);
  CHECK(decode_sample(port_sample().put8(0x41, 0x40).bytes).damage);
}

TEST_CASE("no cut of config space makes ACS look absent or off") {
  const std::string whole = port_sample().bytes;
  for (size_t size = 0; size < 0x260; ++size) {
    const PciFunction port = decode_sample(whole.substr(0, size));
    CHECK((!port.acs || port.acs->value.control == 0x1d));
    CHECK(port.damage.has_value() == (size != 64 && size != 256));
  }
}

TEST_CASE("config space that is padded with zeros from byte 64 was read without root") {
  std::string padded = port_sample().bytes.substr(0, 64);
  CHECK(lacks_privileged_part(padded));
  padded.resize(4096);
  CHECK(lacks_privileged_part(padded));
  CHECK_FALSE(decode_sample(padded).acs);
  CHECK_FALSE(lacks_privileged_part(port_sample().bytes));
}

TEST_CASE("all ones is a dead device, but all-ones ids alone are a VF") {
  CHECK(decode_sample(std::string(4096, '\xff')).reads_all_ones.value().value);
  const PciFunction vf = decode_sample(ConfigSample(0xffff, 0xffff, 0x030200).bytes);
  CHECK(vf.is_vf);
  CHECK_FALSE(vf.reads_all_ones.value().value);
  CHECK_FALSE(vf.vendor_id);
}

TEST_CASE("a memory BAR with type bits and no address is unassigned") {
  ConfigSample gpu(0x10de, 0x2330, 0x030200);
  gpu.put32(0x10, 0x93000000).put32(0x14, 0x0c).put32(0x1c, 0x0c).put32(0x20, 0x39c);
  CHECK(decode_sample(gpu.bytes).unassigned_bars.value().value == std::vector{1});
}

TEST_CASE("VPD fields lose their padding") {
  PciFunction nic;
  decode_vpd(vpd_sample(), {}, nic);
  CHECK(nic.vpd.value().value.product_name == "NIC");
  CHECK(nic.vpd_field("SN") == "MT01");
  CHECK(nic.vpd_field("V3") == "abc");
  CHECK_FALSE(nic.damage);
}

TEST_CASE("cut VPD is damage, and never gives half a field") {
  const std::string whole = vpd_sample();
  for (size_t size = 1; size < whole.size(); ++size) {
    PciFunction nic;
    decode_vpd(whole.substr(0, size), {}, nic);
    CHECK(nic.damage);
    CHECK(nic.vpd_field("SN").value_or("MT01") == "MT01");
  }
}

TEST_CASE("random config space and VPD decode to values in range") {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::string bytes(random() % 5000, '\0');
    for (char& byte : bytes) {
      byte = static_cast<char>(random());
    }
    PciFunction function = decode_sample(bytes);
    decode_vpd("\x90" + bytes, {}, function);
    CHECK(function.config_bytes->size() <= extended_config_size);
    CHECK((!function.link || function.link->value.generation <= 7));
  }
}

}  // namespace topotriage
