// A pattern ends in fixed words or digits, never in \S+ or .*, which would swallow the line after a wrap.
#include "parsers/formats/log/service_signatures.h"

#include <set>

namespace topotriage {
namespace {

using ServiceSignatures = std::vector<ServiceSignature>;

constexpr auto anywhere = ServiceSignature::Place::anywhere;

ServiceSignatures fabric_manager_life() {
  return {
      {"fm-starting", "fabric manager",
       R"(Starting (?:nvidia-fabricmanager\.service - )?NVIDIA fabric manager)",
       "Starting NVIDIA fabric manager service..."},
      {"fm-launched",
       "Fabric Manager version",
       R"(Fabric Manager version (\d+\.\d[\d.]*) is running)",
       "Fabric Manager version 570.86.15 is running with the following configuration options",
       {"version"}},
      {"fm-configured", "configured all the", "Successfully configured all the av",
       "Successfully configured all the available GPUs and NVSwitches to route NVLink traffic."},
      {"fm-started", "fabric manager",
       R"(Started (?:nvidia-fabricmanager\.service - )?NVIDIA fabric manager)",
       "Started nvidia-fabricmanager.service - NVIDIA fabric manager service."},
      {"fm-stopped", "fabric manager",
       R"(Stopp(?:ed|ing) (?:nvidia-fabricmanager\.service - )?NVIDIA fabric manager)",
       "Stopped NVIDIA fabric manager service."},
      {"fm-stopped", "fabricmanager", R"(nvidia-fabricmanager\.service: (?:Succeeded|Deactivated succ))",
       "nvidia-fabricmanager.service: Deactivated successfully."},
      {"fm-stopped", "Nvidia Fabric Manager", R"(Stopped "Nvidia Fabric Manager")",
       R"(Stopped "Nvidia Fabric Manager")"},
      {"fm-stopped", "fabricmanager",
       R"(nvidia-fabricmanager\.service: Main process exited, code=killed, status=15/TERM)",
       "nvidia-fabricmanager.service: Main process exited, code=killed, status=15/TERM"},
      {"fm-killed",
       "fabricmanager",
       R"(nvidia-fabricmanager\.service: Main process exited, code=(?:killed|dumped), status=\d+/([A-Z]+))",
       "nvidia-fabricmanager.service: Main process exited, code=killed, status=9/KILL",
       {"signal"}},
      {"fm-killed", "fabricmanager",
       R"(nvidia-fabricmanager\.service: Failed with result '(?:signal|core-dump|oom-kill)')",
       "nvidia-fabricmanager.service: Failed with result 'oom-kill'."},
      {"fm-start-timeout", "fabricmanager",
       R"(nvidia-fabricmanager\.service: [Ss]tart(?:-pre)? operation timed out)",
       "nvidia-fabricmanager.service: start operation timed out. Terminating."},
      {"fm-restart-loop", "fabricmanager", R"(nvidia-fabricmanager\.service: Start request repeated too)",
       "nvidia-fabricmanager.service: Start request repeated too quickly."},
      {"fm-exited", "fabricmanager",
       R"(nvidia-fabricmanager\.service: (?:Failed with result|\w+ process exited, code=exited,? status=[1-9]))",
       "nvidia-fabricmanager.service: Control process exited, code=exited, status=1/FAILURE"},
      {"fm-exited", "fabric manager",
       R"(Failed to start (?:nvidia-fabricmanager\.service - )?NVIDIA fabric manager)",
       "Failed to start NVIDIA fabric manager service."},
      {"fm-exited", "fabricmanager", R"(Job for nvidia-fabricmanager\.service failed)",
       "Job for nvidia-fabricmanager.service failed because the control process exited with error code."},
      {.kind = "fm-exited",
       .cue = "fabricmanager",
       .pattern = R"(/nv-fabricmanager -c [^!]*failed! Exit code)",
       .sample = R"("/usr/bin/nv-fabricmanager -c /etc/fm.cfg" failed! Exit code: 1)",
       .place = anywhere},
      {"fm-program-missing", "fabricmanager",
       "nv-fabricmanager: (?:command not found|not found|No such file)",
       "bash: nv-fabricmanager: command not found"},
      {"fm-nvlink5-detected", "Detected NVL5+", R"(Detected NVL5\+ system)", "Detected NVL5+ system"},
      {"", "Pre-NVL5", "Detected Pre-NVL5 system", "Detected Pre-NVL5 system"},
  };
}

ServiceSignatures fabric_manager_start_failures() {
  return {
      {.kind = "fm-version-mismatch",
       .cue = "interface version",
       .pattern = R"(interface version (\d+\.\d[\d.]*) don.{1,3}t match)"
                  R"((?: with driver version (\d+\.\d+(?:\.\d+)?)(?:\.? |\.?$))?)",
       .sample =
           "fabric manager NVIDIA GPU driver interface version 570.86.15 don't match with driver version "
           "570.124.06. Please update with matching NVIDIA driver package.",
       .fields = {"version", "driver"},
       .place = anywhere},
      {"fm-version-mismatch", "fabric manager NVIDIA", "fabric manager NVIDIA G",
       "fabric manager NVIDIA GPU driver interface vers>"},
      {.kind = "fm-nothing-to-do",
       .cue = "WARNING Nothing",
       .pattern = "(?:request to query NVSwitch[A-Za-z ]*)?error: ?WARNING Nothing to do",
       .sample =
           "request to query NVSwitch device information from NVSwitch driver failed with error:WARNING "
           "Nothing to do [NV_WARN_NOTHING_TO_DO]",
       .place = anywhere},
      {"fm-nothing-to-do", "NV_WARN_NOTHING_TO_DO",
       R"((?:(?:WARNING )?(?:Nothing )?(?:to )?do )?\[?NV_WARN_NOTHING_TO_DO\]?$)",
       "[NV_WARN_NOTHING_TO_DO]"},
      {"fm-nothing-to-do", "request to query",
       R"(request to query NVSw[\w :]*(?:>$|\.\.\.|…|error: ?WARN(?:ING)?(?: N\w*(?: to?)?)?$))",
       "request to query NVSwitch device information from NVSwitch dri>"},
      {"fm-switch-query-failed", "request to query", "request to query NVSwitch device information",
       "request to query NVSwitch device information from NVSwitch driver failed with error:Failure"},
      {.kind = "fm-config-item-invalid",
       .cue = "config file item",
       .pattern = R"(config file item: ?([A-Z][A-Z0-9_]+) has an inv)",
       .sample = "fabric manager config file item: LOG_LEVEL has an invalid value",
       .fields = {"item"},
       .place = anywhere},
      {"fm-topology-file-missing", "fabric topology", "failed to open fabric topology file",
       "failed to open fabric topology file /usr/share/nvidia/nvswitch/dgxh100_hgxh100_topology"},
      {"fm-config-timeout", "not all local", "not all local fabric manager instances",
       "not all local fabric manager instances finished their configuration"},
      {.kind = "fm-config-abandoned",
       .cue = "config error type",
       .pattern = R"(unhandled config error type 8\b)",
       .sample = "fabric manager error handler is called for unhandled config error type 8",
       .place = anywhere},
      {"fm-configure-failed", "failed to configure all", "failed to configure all the available",
       "failed to configure all the available GPUs or NVSwitches"},
      {"fm-script-usage", "Fabric Manager Start", "NVIDIA Fabric Manager Start Script$",
       "NVIDIA Fabric Manager Start Script"},
      {"fm-script-bad-option", "Unknown option: /", R"(Unknown option: /\S*(?:fabricmanager|nvlsm))",
       "Unknown option: /etc/nvidia/fabricmanager.cfg"},
      {"fm-ib-umad-missing", "ib_umad", R"(Kernel module \S{0,3}ib_umad\S{0,3} has not)",
       R"(Kernel module "ib_umad" has not been loaded, fabric manager cannot be started)"},
      {"fm-umad-unreadable", "umad_init", "umad_init: can.{1,3}t read ABI version",
       "ibwarn: [411] umad_init: can't read ABI version from /sys/class/infiniband_mad/abi_version"},
      {"fm-ibstat-missing", "command not found!", R"([^\w ]{0,3}ibstat[^\w ]{0,3} command not found!)",
       R"("ibstat" command not found!)"},
      {"fm-ibstat-missing", "fabricmanager",
       R"(\S*nvidia-fabricmanager-start\.sh: line \d+: ibstat: command not found)",
       "/usr/bin/nvidia-fabricmanager-start.sh: line 120: ibstat: command not found"},
      {.kind = "fm-nvlsm-missing",
       .cue = "sbin/nvlsm",
       .pattern = R"(/sbin/nvlsm[^\w ]{0,3} does not exist)",
       .sample = R"("/opt/nvidia/nvlsm/sbin/nvlsm" does not exist)",
       .place = anywhere},
      {"fm-switch-count", "number of NVSw", R"(detected number of NVSw(?:itches don|[a-z ]*(?:>$|\.\.\.|…)))",
       "detected number of NVSwitches don't match with any supported system topology, aborting fabric "
       "manager"},
  };
}

ServiceSignatures fabric_faults() {
  return {
      {"sxid",
       "NVSwitch fatal",
       R"(detected NVSwitch fatal error (\d+))"
       R"((?: on \w+ \d+ on NVSwitch pci bus id (\w+:\w\w:\w\w\.\d)(?: physical id \d+ port (\d+))?)?)",
       "detected NVSwitch fatal error 24007 on fid 0 on NVSwitch pci bus id 00000000:07:00.0 physical id 1 "
       "port 4",
       {"code", "device", "link"},
       "fatal"},
      {"sxid",
       "NVSwitch non-fatal",
       R"(detected NVSwitch non-fatal error (\d+))"
       R"((?: on \w+ \d+ on NVSwitch pci bus id (\w+:\w\w:\w\w\.\d)(?: physical id \d+ port (\d+))?)?)",
       "detected NVSwitch non-fatal error 22013 on NodeId 0 on NVSwitch pci bus id 00000000:07:00.0",
       {"code", "device", "link"},
       "non-fatal"},
      {"fm-gpu-handle-unknown", "GPU handle", R"(failed to find the GPU handle \d)",
       "failed to find the GPU handle 5120 in the multicast team request setup 77."},
      {.kind = "fm-multicast-refused",
       .cue = "status:57",
       .pattern = R"(request Id:\w+ status:57\b)",
       .sample = "Message header details: magic Id:adbc request Id:1f status:57 type:3 length:24",
       .place = anywhere},
      {"", "Request Memory", R"(Handle: \d+ +Request ID: \d+ +Request Memory)",
       "Handle: 0  Request ID: 77  Request Memory: 2097152  Group ID: 0"},
      {"fm-trunk-down",
       "Trunk port failure",
       R"(Trunk port failure detected(?: for switch GUID (0x[[:xdigit:]]+)(?:[\w ,]* port number (\d+))?)?)",
       "Trunk port failure detected for switch GUID 0xb1 and switch chassis sn 12, slot 2 port number 40",
       {"switch", "port"}},
      {"nvlsm-port-down",
       "ACTIVE to DOWN",
       R"(Switch (0x[[:xdigit:]]+) \S+ port (\d+) ?(?:\(\w+\) )?changed state from ACTIVE to DOWN)",
       "osm_spst_rcv_process: Switch 0xb1 MF0;sw1:N5110_LD/U1 port 40 (sw4p2s1) changed state from ACTIVE to "
       "DOWN",
       {"switch", "port"}},
      {"nvlsm-port-up",
       " to ACTIVE",
       R"(Switch (0x[[:xdigit:]]+) \S+ port (\d+) ?(?:\(\w+\) )?changed state from \w+ to ACTIVE)",
       "osm_spst_rcv_process: Switch 0xb1 MF0;sw1:N5110_LD/U1 port 40 (sw4p2s1) changed state from ARMED to "
       "ACTIVE",
       {"switch", "port"}},
  };
}

ServiceSignatures imex_lines() {
  return {
      {"imex-launched",
       "IMEX version",
       R"(IMEX version (\d+\.\d[\d.]*) is running)",
       "IMEX version 580.82.07 is running with the following configuration options",
       {"version"}},
      {"imex-identified", "Identified this node", R"(Identified this node as ID \d)",
       "Identified this node as ID 3, using bind IP of '192.0.2.4', and network interface of eth0"},
      {"imex-address-unlisted", "No matching network", "No matching network interface found for any IP",
       "No matching network interface found for any IP addresses in the node configuration file"},
      {"imex-import-failed", "export ref", "Failed to get export ref",
       "Failed to get export ref for UUID: 5f for request from node id 2"},
      {"imex-import-failed", "import response", R"(Received import response [\w ]*with failure status)",
       "Received import response from node id 2 with failure status 3"},
      {"imex-import-failed", "memory reference", "Failed to (?:get new|allocate) memory reference",
       "Failed to get new memory reference with rc: 87"},
      {.kind = "imex-dcgm-unhealthy",
       .cue = "DCGM_FR_IMEX",
       .pattern = "DCGM_FR_IMEX_UNHEALTHY",
       .sample = "ErrorCode: DCGM_FR_IMEX_UNHEALTHY",
       .place = anywhere},
      {"", "IMEX log file", "(?i)failed to open IMEX log file", "WARNING: failed to open IMEX log file"},
  };
}

ServiceSignatures client_errors() {
  return {
      {.kind = "nccl-nvls-bind-failed",
       .cue = "NVLink SHARP",
       .pattern = R"(Failed to bind NVLink SHARP \(NVLS\) Multicast)",
       .sample = "NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152",
       .place = anywhere},
      {.kind = "",
       .cue = "nvls.cc",
       .pattern = R"(nvls\.cc:\d+ (?:\(\w+\) )?NCCL WARN Cuda failure [\d ]*'out of memory')",
       .sample = "transport/nvls.cc:158 NCCL WARN Cuda failure 2 'out of memory'",
       .place = anywhere},
      {.kind = "nccl-nvls-failed",
       .cue = "nvls.cc",
       .pattern = R"(nvls\.cc:\d+ (?:\(\w+\) )?NCCL WARN Cuda failure)",
       .sample = "transport/nvls.cc:158 NCCL WARN Cuda failure 1 'invalid argument'",
       .place = anywhere},
      {.kind = "nccl-mnnvl-failed",
       .cue = "cliqueSize",
       .pattern = R"(MNNVL \(cliqueSize \d+\) is available but not (?:working|supported))",
       .sample = "NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system.",
       .place = anywhere},
      {"nccl-imex-channel", "IMEX channel", "Check the IMEX channel configuration",
       "Check the IMEX channel configuration (/dev/nvidia-caps-imex-channels)."},
      {.kind = "cuda-not-ready",
       .cue = "not yet initialized",
       .pattern =
           R"((?:^|[:>=] ?|802\W{1,3}|\(|error code |(?:[Ee]rror:?|failure|:\d+) ['"])system not yet initialized)",
       .sample = "Error 802: system not yet initialized",
       .place = anywhere},
      {.kind = "cuda-not-ready",
       .cue = "cudaErrorSystemNotReady",
       .pattern = R"((?:^|[:=(\[] ?|802\W{1,3})cudaErrorSystemNotReady)",
       .sample = "CUDA error at query.cu:31 code=802(cudaErrorSystemNotReady)",
       .place = anywhere},
      {.kind = "cuda-not-ready",
       .cue = "SYSTEM_NOT_READY",
       .pattern = R"((?:^|[:=(\[] ?|802\W{1,3}|results in |returned )CUDA_ERROR_SYSTEM_NOT_READY)",
       .sample = "failed call to cuInit: CUDA_ERROR_SYSTEM_NOT_READY",
       .place = anywhere},
      {"cuda-not-ready", "returned 802", R"(cu\w+(?:\(\))? returned 802\b)",
       "cudaGetDeviceCount returned 802"},
      {"cuda-not-ready", "cuInit", R"(cuInit(?:\(0?\))? (?:failed|err(?:or)?)[a-z :=]{1,20}802\b)",
       "cuInit failed: 802"},
      {.kind = "cuda-not-ready",
       .cue = "init failure: 802",
       .pattern = R"(cuda driver library init failure: 802\b)",
       .sample = "Unable to load cudart library: cuda driver library init failure: 802",
       .place = anywhere},
      {.kind = "fm-socket-denied",
       .cue = "fabricmanager",
       .pattern = "nvidia-fabricmanager/socket[\"'`]?: [Pp]ermission denied",
       .sample = "stat /run/nvidia-fabricmanager/socket: permission denied",
       .place = anywhere},
      {.kind = "fm-socket-missing",
       .cue = "fabricmanager",
       .pattern = "nvidia-fabricmanager/socket[\"'`]?: [Nn]o such file",
       .sample = "open /run/nvidia-fabricmanager/socket: no such file or directory",
       .place = anywhere},
  };
}

}  // namespace

const std::vector<ServiceSignature>& service_signatures() {
  static const ServiceSignatures all = [] {
    ServiceSignatures rows;
    for (const ServiceSignatures& group : {fabric_manager_life(), fabric_manager_start_failures(),
                                           fabric_faults(), imex_lines(), client_errors()}) {
      rows.insert(rows.end(), group.begin(), group.end());
    }
    return rows;
  }();
  return all;
}

std::vector<std::string_view> service_signature_cues() {
  std::set<std::string_view> cues;
  for (const ServiceSignature& signature : service_signatures()) {
    cues.insert(signature.cue);
  }
  return {cues.begin(), cues.end()};
}

}  // namespace topotriage
