# Prints a synthetic journal of about `bytes` bytes, in which the share `errors` of the lines are Xid, SXid and
# AER errors. The seed is fixed.

function pick(n) { return int(rand() * n) }
function hex() { return sprintf("%04x%04x%04x", pick(65536), pick(65536), pick(65536)) }

function quiet_message(kind) {
  kind = pick(10)
  if (kind == 0) return sprintf("systemd[1]: Started session-%d.scope - Session %d of User job%d.", ++session, session, pick(40))
  if (kind == 1) return sprintf("sshd[%d]: Accepted publickey for job%d from 192.0.2.%d port %d ssh2: ED25519", pick(99999), pick(40), pick(250), pick(60000))
  if (kind == 2) return sprintf("kubelet[4012]: I0302 operation_generator.go:721] \"MountVolume.SetUp succeeded for volume\" pod=\"train/worker-%d\" uid=%s", pick(64), hex())
  if (kind == 3) return sprintf("containerd[3120]: level=info msg=\"StartContainer for \\\"%s\\\" returns successfully\"", hex())
  if (kind == 4) return sprintf("kernel: IPv6: ADDRCONF(NETDEV_CHANGE): cali%04x: link becomes ready", pick(65536))
  if (kind == 5) return sprintf("CRON[%d]: pam_unix(cron:session): session opened for user root(uid=0) by (uid=0)", pick(99999))
  if (kind == 6) return sprintf("slurmd[5200]: launch task StepId=%d.0 request from UID:%d GID:100 HOST:192.0.2.%d", pick(999999), 1000 + pick(40), pick(250))
  if (kind == 7) return sprintf("kernel: audit: type=1400 apparmor=\"STATUS\" operation=\"profile_load\" pid=%d comm=\"apparmor_parser\"", pick(99999))
  if (kind == 8) return sprintf("systemd[1]: run-containerd-runc-k8s.io-%s.mount: Deactivated successfully.", hex())
  return sprintf("chronyd[2011]: Selected source 192.0.2.%d, offset %d us", pick(250), pick(900))
}

function error_message(kind, gpu) {
  kind = pick(10)
  gpu = gpus[1 + pick(8)]
  if (kind < 4) return sprintf("kernel: NVRM: Xid (PCI:0000:%s:00): 45, pid=%d, name=python3, Ch %08x", gpu, pick(99999), pick(64))
  if (kind < 6) return sprintf("kernel: NVRM: Xid (PCI:0000:%s:00): 13, pid=%d, name=python3, Graphics SM Warp Exception on (GPC %d, TPC %d, SM %d): Out Of Range Address", gpu, pick(99999), pick(8), pick(9), pick(2))
  if (kind < 8) return sprintf("kernel: nvidia-nvswitch%d: SXid (PCI:0000:8%d:00.0): 22013, Non-fatal, Link %02d Minion Link DLREQ interrupt", kind - 6, kind - 3, pick(64))
  return sprintf("kernel: nvidia 0000:%s:00.0: PCIe Bus Error: severity=Correctable, type=Data Link Layer, (Receiver ID)", gpu)
}

BEGIN {
  srand(1)
  split("19 3b 4c 5d 9b bb cb db", gpus)
  for (size = 0; size < bytes; size += length(line) + 1) {
    lines++
    second = int(lines / 20)
    line = sprintf("Mar %2d %02d:%02d:%02d node17 %s", 2 + second / 86400, second / 3600 % 24, second / 60 % 60, second % 60,
                   rand() < errors ? error_message() : quiet_message())
    print line
  }
}
