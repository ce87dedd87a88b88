# A kernel log in which each of `cards` cards has a fault of its own, `gap` seconds after the one before.
function say(text) { printf "[%12.6f] %s\n", time, text }
function xid(number, text) { say(sprintf("NVRM: Xid (PCI:%s:00): %d, pid=812, name=train, %s", bus, number, text)) }

BEGIN {
  for (i = 0; i < cards; i++) {
    time = 100 + i * gap
    port = sprintf("%04x:%02x:00.0", int(i / 120), i % 120 * 2 + 1)
    bus = sprintf("%04x:%02x", int(i / 120), i % 120 * 2 + 2)
    kind = i % 8
    if (kind == 0) {
      say("pcieport " port ": pciehp: Slot(1): Link Down")
      xid(79, "GPU has fallen off the bus.")
    } else if (kind == 1) {
      xid(119, "Timeout after 6s of waiting for RPC response from GPU0 GSP!")
      xid(45, "Ch 00000008")
    } else if (kind == 2) {
      xid(48, "An uncorrectable double bit error (DBE) has been detected on GPU")
      xid(63, "Row Remapper: New row marked for remapping, reset gpu to activate.")
    } else if (kind == 3) {
      say("pcieport " port ": AER: Uncorrected (Fatal) error received: " bus ":00.0")
    } else if (kind == 4) {
      say("pcieport " port ": PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)")
    } else if (kind == 5) {
      xid(74, "NVLink: fatal error detected on link 3")
    } else if (kind == 6) {
      say("NVRM: GPU " bus ":00.0: RmInitAdapter failed! (0x62:0x65:1860)")
    } else {
      xid(31, "Ch 00000008, MMU Fault")
    }
  }
}
