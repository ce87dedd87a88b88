#include "analyzer/report/html/machine_page.h"
#include "analyzer/report/markdown_report.h"
#include "analyzer/report/text_report.h"
#include "parsers/facts/text.h"
#include "tests/support/diagnose.h"
#include "tests/support/job_samples.h"

namespace topotriage {
namespace {

// "CODE on HOST", or only the code.
std::string first_of_job(const Diagnosis& diagnosis) {
  if (alarms(diagnosis).empty()) {
    return std::string(to_string(diagnosis.verdict));
  }
  const Finding& first = diagnosis.findings.front();
  return std::string(first.code.name) + (first.host.empty() ? "" : " on " + first.host);
}

std::string first_of_job(const std::string& log) {
  return first_of_job(diagnose_text(log));
}

std::string retry_line(int rank, int peer) {
  return nccl_line(
      rank,
      fmt::format(
          "net_ib.cc:1 NCCL WARN NET/IB : Got completion from peer 10.0.0.{}<1> with error 12, opcode 0",
          peer));
}

std::string closed_line(int rank, std::string_view peer) {
  return nccl_line(
      rank,
      fmt::format("socket.cc:1 NCCL WARN socketProgress: Connection closed by remote peer {}<1>", peer));
}

const std::string job_ecc_line = "[rank3]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n";
const std::string job_port_line = nccl_line(2, "net_ib.cc:1 NCCL WARN NET/IB : Got async event : port error");
const std::string job_limit_line =
    "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-02T03:40:00 DUE TO TIME LIMIT ***\n";

TEST_CASE("a silent rank is blamed only in a log that holds all ranks") {
  CHECK(first_of_job(nccl_start(6) + timeouts_of({0, 1, 2, 4, 5})) == "job-collective-timeout on gpu2");
  CHECK(first_of_job(nccl_start(6) + timeouts_of({0, 1, 2, 3, 4, 5})) == "job-collective-timeout");
  CHECK(first_of_job(nccl_start(6) + timeouts_of({0, 1, 2, 3})) ==
        "job-collective-timeout");  // it may be cut
  CHECK(first_of_job(nccl_start(6) + timeouts_of({1, 2, 4, 5})) == "job-collective-timeout");

  const Diagnosis paste = diagnose_text(timeouts_of({0, 1, 3}));
  CHECK(paste.job->suspects.empty());
  CHECK(paste.job->suspect_ranks == std::vector{2});
}

TEST_CASE("PyTorch's own reports name the late ranks") {
  CHECK(first_of_job(nccl_start(6) + "[4] finished collective #2, but didn't join collective #3\n") ==
        "job-collective-timeout on gpu3");
  CHECK(first_of_job(nccl_start(6) + "missing ranks: {0, 5}\n") == "job-collective-timeout");
}

TEST_CASE("timeouts in different operations of one collective are a mismatch") {
  CHECK(first_of_job(timeouts_of({1, 2}) + timeout_line(0, "BROADCAST")) == "job-collective-mismatch");
  CHECK(first_of_job(timeout_line(1, "SEND") + timeout_line(0, "RECV")) == "job-collective-timeout");
}

TEST_CASE("a path error blames the end that all paths share") {
  CHECK(first_of_job(nccl_start(8) + retry_line(0, 2) + retry_line(4, 2)) == "rdma-retry-exceeded on gpu2");
  CHECK(first_of_job(nccl_start(8) + retry_line(0, 2) + retry_line(4, 4)) == "rdma-retry-exceeded");
  CHECK(diagnose_text(nccl_start(8) + retry_line(0, 2)).job->suspects ==
        std::vector<HostName>{"gpu2", "gpu1"});
}

TEST_CASE("lost peers lead to the host that accuses no one") {
  CHECK(first_of_job(nccl_start(6) + closed_line(0, "10.0.0.2") + closed_line(2, "gpu3-ib0.example")) ==
        "job-peer-lost on gpu3");
  CHECK(first_of_job(nccl_start(6) + closed_line(0, "gpu2") + closed_line(2, "gpu1")) == "job-peer-lost");
}

TEST_CASE("the same error on most hosts blames none") {
  const auto on = [](int rank) {
    return fmt::format("[rank{}]: RuntimeError: CUDA error: out of memory\n", rank);
  };
  CHECK(first_of_job(nccl_start(6) + on(2)) == "job-out-of-memory on gpu2");
  CHECK(first_of_job(nccl_start(6) + on(2) + on(5)) == "job-out-of-memory");
  const std::string not_ready = "init.cc:1 NCCL WARN Cuda failure 802 'system not yet initialized'";
  CHECK(first_of_job(nccl_start(6) + nccl_line(2, not_ready) + closed_line(0, "gpu2")) ==
        "cuda-system-not-ready on gpu2");
  CHECK(alarms(diagnose_text(nccl_start(4) + nccl_line(0, not_ready) + nccl_line(2, not_ready))) ==
        Codes{"cuda-system-not-ready"});
}

TEST_CASE("ranks of several small communicators place no rank of the job") {
  const std::string group = "NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 1 busId 19000 - Init COMPLETE";
  CHECK(first_of_job(nccl_line(1, group) + nccl_line(3, group) + "[rank1]: KeyError: 'x'\n") ==
        "job-rank-died");
}

TEST_CASE("a hang outranks the time limit, and the limit outranks its own teardown") {
  CHECK(first_of_job(timeouts_of({0, 1}) + job_limit_line) == "job-collective-timeout");
  CHECK(first_of_job(job_limit_line + "srun: error: gpu2: task 1: Segmentation fault\n") ==
        "job-ended-by-scheduler");
}

TEST_CASE("an exit before the timeouts is their cause, and one after them is not") {
  const std::string exit = "srun: error: gpu3: task 2: Exited with exit code 3\n";
  CHECK(first_of_job(nccl_start(6) + exit + timeouts_of({0, 1, 2, 3})) == "job-rank-died on gpu3");
  CHECK(first_of_job(nccl_start(6) + timeouts_of({0, 1, 2, 3, 4, 5}) + exit) == "job-collective-timeout");
}

TEST_CASE("an error that more steps follow is a warning at most") {
  CHECK(diagnose_text(job_port_line + training_steps(3)).verdict == Verdict::warning);
  CHECK(first_of_job(nccl_start(4) + job_port_line + training_steps(3) + job_limit_line) ==
        "job-ended-by-scheduler");
  CHECK(first_of_job(nccl_start(4) + job_port_line + training_steps(3) + job_port_line + training_steps(3)) ==
        "nic-link-flapping on gpu2");
  CHECK(diagnose_text(nccl_start(4) + job_ecc_line + nccl_start(4, 2000) + training_steps(1)).verdict ==
        Verdict::warning);
  // Steps that a buffer held back come out after the end.
  CHECK(
      diagnose_text(job_ecc_line + "srun: error: gpu2: task 1: Exited with exit code 1\n" + training_steps(9))
          .verdict == Verdict::fault);
}

TEST_CASE("a job is clean only if it is seen to finish, with no error that is not known") {
  CHECK(first_of_job(nccl_start(2) + training_steps(3) + "Training completed.\n") == "clean");
  CHECK(first_of_job(nccl_start(2) + training_steps(3)) == "inconclusive");
  CHECK(first_of_job(nccl_start(2) + "FATAL: the store is read-only\nTraining completed.\n") ==
        "inconclusive");
}

TEST_CASE("a warning of NCCL's that no entry knows is a fault only if a call then fails") {
  const std::string warning = nccl_line(0, "graph.cc:1 NCCL WARN Something new");
  CHECK(has_finding(diagnose_text(warning), "unexplained-error"));
  CHECK(first_of_job(warning) == "inconclusive");
  CHECK(first_of_job(warning + nccl_line(0, "NCCL INFO init.cc:9 -> 2")) == "nccl-failed on gpu1");
}

TEST_CASE("a traceback, or Slurm's lines in a node's own log, make no job") {
  CHECK(!diagnose_text(
             "Traceback (most recent call last):\n  File \"/usr/bin/apt-check\", line 3\nKeyError: 'x'\n")
             .job);
  CHECK(!diagnose_text(
             "Mar  2 03:12:07 gpu1 slurmstepd[812]: error: Detected 1 oom_kill event in StepId=7.0.\n")
             .job);
}

TEST_CASE("a host's fault explains the job only at the right time, and on one of its hosts") {
  const auto with_xid = [](std::string_view time, std::string_view host, int xid) {
    return diagnose_files(
        {{"job.out", nccl_start(4) + timeouts_of({0, 1, 2, 3})},
         {"kern.log", fmt::format("{} {} kernel: NVRM: Xid (PCI:0000:19:00): {}, pid=1, name=python, text\n",
                                  time, host, xid)}});
  };
  const Diagnosis joined = with_xid("Mar  2 03:11:58", "gpu2", 79);
  CHECK(first_of_job(joined) == "gpu-off-bus on gpu2");
  CHECK(finding_of(joined, "job-collective-timeout").caused_by == 0);
  CHECK(joined.findings.front().evidence.back().source == "job.out");
  CHECK(first_of_job(with_xid("Feb 23 03:11:58", "gpu2", 79)) == "job-collective-timeout");
  CHECK(first_of_job(with_xid("Mar  2 03:11:58", "gpu9", 79)) == "job-collective-timeout");
  CHECK(first_of_job(with_xid("Mar  2 03:22:01", "gpu2", 45)) == "job-collective-timeout");
}

TEST_CASE("PyTorch's figures show another process on the GPU") {
  const auto action_with = [](int own) {
    return diagnose_text(fmt::format("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 "
                                     "GiB. GPU 0 has a total capacity of 80.00 GiB of which "
                                     "1.00 GiB is free. Of the allocated memory {}.00 GiB is allocated by "
                                     "PyTorch, and 9.00 MiB is reserved by PyTorch\n",
                                     own))
        .action();
  };
  CHECK(action_with(77) == Action::fix_application);
  CHECK(action_with(20) == Action::reconfigure);
}

TEST_CASE("Slurm's listings tell how a job ended, and which node failed") {
  const std::string header = "JobID|JobName|State|ExitCode|NodeList\n";
  CHECK(first_of_job(header + "7|run1|FAILED|1:0|gpu[1-2]\n7.0|python|OUT_OF_ME+|0:125|gpu[1-2]\n") ==
        "host-out-of-memory");
  CHECK(first_of_job(header + "7|run1|COMPLETED|0:0|gpu[1-2]\n7.0|sleep|CANCELLED|0:15|gpu1\n") == "clean");
  CHECK(first_of_job("JobId=7 JobName=x\n   JobState=NODE_FAIL Reason=None\n   NodeList=gpu[1-2]\n   "
                     "FailedNode=gpu2\n") == "job-node-failed on gpu2");
  const std::string reasons =
      "REASON   USER   TIMESTAMP   NODELIST\nNot responding  slurm  2026-03-02T03:20:00 gpu[2,9]\n";
  CHECK(first_of_job(diagnose_files({{"sacct.txt", header + "7|x|NODE_FAIL|0:0|gpu[1-4]\n"},
                                     {"sinfo.txt", reasons}})) == "job-node-failed on gpu2");
  CHECK(first_of_job(diagnose_files(
            {{"sacct.txt", header + "7|x|COMPLETED|0:0|gpu[3-4]\n"}, {"sinfo.txt", reasons}})) == "clean");
}

TEST_CASE("counts that differ in ncclras are a hang only if a second report repeats them") {
  const auto report = [](int count) {
    return fmt::format(
        "Communicators... (0.00s)\n#0-0 (ab12) MISMATCH\n  3 ranks have launched up to operation {}\n"
        "  Rank 2 has launched up to operation {} -- GPU 0 managed by process 802 on node 10.0.0.2\n",
        count, count - 1);
  };
  CHECK(first_of_job(report(9) + report(9)) == "job-collective-timeout on 10.0.0.2");
  CHECK(first_of_job(report(9) + report(30)) == "inconclusive");
  CHECK(first_of_job("\"missing_ranks\": [\n{\"rank\": 2, \"host\": \"10.0.0.2\",\n\"status\": "
                     "{\"considered_dead\": true}}]\n") == "job-rank-died on 10.0.0.2");
}

TEST_CASE("each report says what ended the job, where, and what to do") {
  const Diagnosis diagnosis = diagnose_text(nccl_start(6) + timeouts_of({0, 1, 4, 5}) + job_ecc_line);
  const std::string text = text_report(diagnosis, {});
  const std::vector<std::string_view> lines = split(text, '\n');
  CHECK(contains(lines[0], "failed; 6 ranks on 3 hosts"));
  CHECK(contains(lines[1], "uncorrectable ECC error"));
  CHECK(contains(lines[2], "gpu2, rank 3"));
  CHECK(contains(lines[2], "0000:29:00.0"));
  CHECK(contains(lines[3], "hardware"));
  CHECK(contains(lines[4], "reset-gpu"));
  CHECK(contains(text, "4 ranks on gpu[1,3]"));
  CHECK(contains(markdown_report(diagnosis), "**Where:** gpu2, rank 3"));
  CHECK(contains(html_report(diagnosis, ""), R"(<span class="blamed" title="gpu2: to blame">)"));
}

}  // namespace
}  // namespace topotriage
