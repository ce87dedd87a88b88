#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/host_samples.h"
#include "tests/support/kernel_samples.h"
#include "tests/support/redact.h"
#include "tests/support/smi_samples.h"

namespace topotriage {
namespace {

const std::string nvml_unknown_error = "Failed to initialize NVML: Unknown Error\n";

std::string gpu_resource(int count, std::string_view name = "gpu") {
  return fmt::format("  nvidia.com/{}:  {}\n", name, count);
}

std::string described_node(std::string_view name, std::string_view capacity, std::string_view allocatable,
                           std::string_view label = "nvidia.com/gpu.present=true") {
  return fmt::format(
      "Name:               {}\nRoles:              <none>\nLabels:             kubernetes.io/os=linux\n"
      "                    {}\nCapacity:\n  cpu:  64\n{}  pods:  110\nAllocatable:\n  cpu:  64\n{}  pods:  "
      "110\n"
      "System Info:\n  Operating System:  linux\nAllocated resources:\n  nvidia.com/gpu  6  6\n\n",
      name, label, capacity, allocatable);
}

std::string node_offering(int capacity, int allocatable,
                          std::string_view label = "nvidia.com/gpu.present=true") {
  return described_node("ash1", gpu_resource(capacity), gpu_resource(allocatable), label);
}

std::string pod_row(std::string_view name, std::string_view state, std::string_view age,
                    std::string_view node = "") {
  return fmt::format("{}   {}   0   {}{}{}\n", name, state, age, node.empty() ? "" : "   10.8.0.4   ", node);
}

// Every node was slow to start once, and its pods' logs and events still say so.
class MustGather {
 public:
  void add_node(const std::string& node, int allocatable, bool has_driver,
                const std::string& kernel_lines = "") {
    file("gpu_nodes.descr") += described_node(node, gpu_resource(8), gpu_resource(allocatable));
    add_pod("nvidia-driver-daemonset", node, has_driver ? "1/1   Running" : "0/1   CrashLoopBackOff",
            has_driver ? "Done, now waiting for signal" : "Resolving Linux kernel version...",
            "Could not resolve Linux kernel version");
    add_pod("nvidia-operator-validator", node, has_driver ? "1/1   Running" : "0/1   Init:0/4",
            "chroot: failed to run command 'nvidia-smi': No such file or directory",
            "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.");
    add_pod("nvidia-device-plugin-daemonset", node, has_driver ? "1/1   Running" : "0/1   Init:0/1",
            kernel_lines.empty()
                ? "I0302 03:12:07.4  1 health.go:164] Skipping event {EventType:8 EventData:43}"
                : "I0302 03:12:07.4  1 server.go:245] 'nvidia.com/gpu' device marked unhealthy: GPU-0b7e",
            has_driver ? "I0302 03:10:00.1  1 factory.go:107] Detected non-NVML platform" : "");
    if (has_driver) {
      file(fmt::format("nvidia-bug-report_{}.log", node)) = fmt::format(
          "Start of NVIDIA bug report log file.\nuname: Linux {} 6.8.0-45-generic #45 SMP\n{}\n\ndmesg:\n{}{}"
          "End of NVIDIA bug report log file.\n",
          pod_name("nvidia-driver-daemonset", node), std::string(44, '_'), quiet_boot(), kernel_lines);
    }
  }

  const Files& files() const { return files_; }

 private:
  static std::string pod_name(std::string_view kind, const std::string& node) {
    return fmt::format("{}-bq{}z", kind, after(node, "-"));
  }

  std::string& file(const std::string& name) { return files_["must-gather/" + name]; }

  void add_pod(std::string_view kind, const std::string& node, std::string_view state, std::string_view log,
               std::string_view previous_log) {
    const std::string name = pod_name(kind, node);
    const std::string prefix = fmt::format("[pod/{}/main] 2026-03-02T03:12:07.412770123Z ", name);
    file("gpu_operand_pods.status") += pod_row(name, state, "3h2m", node);
    file(fmt::format("gpu_operand_pod_{}.log", name)) = fmt::format("{}{}\n", prefix, log);
    file(fmt::format("gpu_operand_pod_{}.previous.log", name)) = fmt::format("{}{}\n", prefix, previous_log);
    file(fmt::format("gpu_operand_pod_{}.descr", name)) = fmt::format(
        "Name:  {}\nNode:  {}/10.8.0.4\nStatus:  Running\nEvents:\n"
        "  Warning  FailedCreatePodSandBox  50m  kubelet  no runtime for \"nvidia\" is configured\n",
        name, node);
  }

  Files files_;
};

}  // namespace

TEST_CASE("NVML's unknown error is certain only with a sign of a container") {
  for (const std::string& sign :
       {std::string("root@3fa9c2d41b07:/# nvidia-smi\n"), std::string("docker exec -it a bash\n"),
        std::string("$ kubectl exec trainer -- nvidia-smi\n"), sample_query("")}) {
    CAPTURE(sign);
    const Diagnosis diagnosis = diagnose_text(sign + nvml_unknown_error);
    CHECK(alarms(diagnosis) == Codes{"container-gpu-access-lost"});
    CHECK(diagnosis.findings.at(0).action == Action::restart_job);
  }
  CHECK(diagnose_text(nvml_unknown_error).findings.at(0).action == Action::collect_more);
  CHECK(alarms(diagnose_text(xid_line(9, "10", 79, "GPU has fallen off the bus.") + nvml_unknown_error))
            .at(0) == "gpu-off-bus");
}

TEST_CASE("libraries that the hook cannot find are the runtime's fault only if the host has them") {
  const std::string error =
      "nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1: no\n";
  CHECK(alarms(diagnose_text(error)) == Codes{"driver-not-loaded"});
  CHECK(alarms(diagnose_text(error + sample_query(""))) == Codes{"container-runtime-misconfigured"});
}

TEST_CASE("a device plugin that cannot load NVML says nothing of the host's driver") {
  CHECK(alarms(diagnose_text("Failed to initialize NVML: could not load NVML library.\n")) ==
        Codes{"container-runtime-misconfigured"});
}

TEST_CASE("a node that offers fewer GPUs than it has") {
  for (const std::string& node : {node_offering(8, 7), node_offering(8, 0), node_offering(0, 0),
                                  node_offering(7, 7, "nvidia.com/gpu.count=8"),
                                  node_offering(7, 7, "nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3"),
                                  described_node("ash1", "", "")}) {
    CAPTURE(node);
    CHECK(roots_by_host(diagnose_text(node)) == Codes{"ash1:gpu-not-advertised"});
    CHECK_FALSE(redact_text(node).holds("ash1"));
  }
  CHECK(alarms(diagnose_text(node_offering(8, 8, "nvidia.com/gpu-driver-upgrade-state=upgrade-failed"))) ==
        Codes{"gpu-operator-not-ready"});
}

TEST_CASE("GPUs in use, MIG, time slicing and passthrough are healthy") {
  const std::string mig = gpu_resource(14, "mig-1g.10gb");
  for (const std::string& node :
       {node_offering(8, 8), node_offering(7, 7, "nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"),
        node_offering(8, 8, "nvidia.com/gpu.count=2\n   nvidia.com/gpu.replicas=4"),
        described_node("ash1", gpu_resource(0) + mig, gpu_resource(0) + mig),
        described_node("ash1", gpu_resource(2) + mig, gpu_resource(0) + mig),
        described_node("ash1", "", "",
                       "nvidia.com/gpu.workload.config=vm-passthrough\n   nvidia.com/gpu.present=true"),
        described_node("ash1", "", "", "kubernetes.io/arch=amd64")}) {
    CAPTURE(node);
    CHECK(diagnose_text(node).findings.empty());
  }
}

TEST_CASE("each node of a YAML or JSON list is a host") {
  const auto yaml = [](std::string_view name, int allocatable) {
    return fmt::format(
        "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: {}\n  status:\n    allocatable:\n"
        "      nvidia.com/gpu: \"{}\"\n    capacity:\n      nvidia.com/gpu: \"8\"\n    conditions: []\n",
        name, allocatable);
  };
  CHECK(roots_by_host(diagnose_text("items:\n" + yaml("ash1", 8) + yaml("ash2", 6) + yaml("ash3", 8))) ==
        Codes{"ash2:gpu-not-advertised"});
  CHECK(roots_by_host(diagnose_text(R"({
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {
        "name": "ash4"
    },
    "status": {
        "allocatable": {
            "nvidia.com/gpu": "3",
            "pods": "110"
        },
        "capacity": {
            "nvidia.com/gpu": "4"
        }
    }
})")) == Codes{"ash4:gpu-not-advertised"});
}

TEST_CASE("the earliest stage that is stuck is named, and pods that are starting are not judged") {
  const auto pods = [](std::string_view driver_state, std::string_view age) {
    return pod_row("gpu-feature-discovery-b9qzt", "0/1   Init:0/1", age) +
           pod_row("nvidia-operator-validator-b9qzt", "0/1   Init:CrashLoopBackOff", age) +
           pod_row("nvidia-driver-daemonset-x7k2p", driver_state, age);
  };
  for (const std::string& stuck : {pods("0/1   Running", "41m"), pods("0/1   ImagePullBackOff", "2m")}) {
    const Diagnosis diagnosis = diagnose_text(stuck);
    CHECK(alarms(diagnosis) == Codes{"gpu-operator-not-ready"});
    CHECK(contains(diagnosis.findings.at(0).message, "nvidia-driver-daemonset-x7k2p"));
  }
  CHECK(diagnose_text(pods("0/1   Running", "4m10s")).verdict == Verdict::inconclusive);
  CHECK(diagnose_text("gpu-operator  nvidia-cuda-validator-5m  0/1  Completed  0  9d\n"
                      "gpu-operator  nvidia-dcgm-exporter-tt  1/1  Running  438 (3d ago)  9d\n")
            .findings.empty());
}

TEST_CASE("a pod in YAML is judged by its containers") {
  const auto pod = [](std::string_view ready, std::string_view state) {
    return fmt::format(
        "kind: Pod\nmetadata:\n  name: nvidia-driver-daemonset-x7k2p\nspec:\n  nodeName: ash2\nstatus:\n"
        "  containerStatuses:\n  - ready: {}\n    state:\n      {}\n  phase: Running\n",
        ready, state);
  };
  const std::string crashing = pod("false", "waiting:\n        reason: CrashLoopBackOff");
  CHECK(roots_by_host(diagnose_text(crashing)) == Codes{"ash2:gpu-operator-not-ready"});
  CHECK_FALSE(redact_text(crashing).holds("ash2"));
  CHECK(diagnose_text(pod("true", "running: {}")).findings.empty());
}

TEST_CASE("the validator's wait is a fault only when its log ends in it") {
  const std::string waiting = "level=info msg=\"failed to validate the driver, retrying after 5 seconds\"\n";
  CHECK(alarms(diagnose_text(waiting)) == Codes{"gpu-operator-not-ready"});
  CHECK(diagnose_text(waiting + "all validations are successful\n").findings.empty());
}

TEST_CASE("the Xid that the device plugin names is the cause of its mark") {
  CHECK(
      alarms(diagnose_text("XidCriticalError: Xid=79 on Device=GPU-0b7e; marking device as unhealthy.\n")) ==
      Codes{"gpu-off-bus", "gpu-not-advertised"});
}

TEST_CASE("a must-gather of 50 nodes names the two with a fault, and no other") {
  MustGather cluster;
  for (int number = 10; number < 60; ++number) {
    const std::string node = fmt::format("elm-{}", number);
    if (number == 17) {
      cluster.add_node(node, 7, true, xid_line(900, "3b", 79, "GPU has fallen off the bus."));
    } else {
      cluster.add_node(node, number == 42 ? 0 : 8, number != 42);
    }
  }
  const Diagnosis diagnosis = diagnose_files(cluster.files());
  CHECK(roots_by_host(diagnosis) == Codes{"elm-17:gpu-off-bus", "elm-42:driver-not-loaded"});
  CHECK(finding_of(diagnosis, "driver-not-loaded").reason == "module-not-built");
  CHECK(host_names_of(diagnosis).size() == 50);
  for (const Finding& finding : diagnosis.findings) {
    CHECK((finding.host == "elm-17" || finding.host == "elm-42"));
  }
}

TEST_CASE("a redacted must-gather keeps its diagnosis") {
  MustGather cluster;
  cluster.add_node("elm-10", 8, true);
  cluster.add_node("elm-11", 0, false);
  CHECK_FALSE(redact_files(cluster.files()).holds("elm-1"));
}

}  // namespace topotriage
