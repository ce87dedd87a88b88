#include "parsers/formats/job/job_prefix.h"

#include <doctest/doctest.h>

#include "parsers/formats/job/job_redaction.h"
#include "parsers/formats/job/program_lines.h"

namespace topotriage {
namespace {

TEST_CASE("a job's prefixes come off in any order") {
  JobLine line = split_job_prefix(
      " 12: [default3]:[rank99]:[E817 17:40:34.227531918 ProcessGroupNCCL.cpp:1515] [Rank 6] text");
  CHECK(line.text == "[Rank 6] text");
  CHECK((line.task == 12 && line.local_rank == 3 && line.rank == 99));
  CHECK(iso_time({.local = line.when.local, .has_year = true}) == "2000-08-17T17:40:34");

  line = split_job_prefix("Fri Aug 11 12:31:45 2023[1,12]<stdout>:gpu7:812:901 [3] NCCL INFO text");
  CHECK(line.text == "NCCL INFO text");
  CHECK((line.host == "gpu7" && line.task == 12 && line.cuda_device == 3 && line.when.has_year));

  line =
      split_job_prefix("(Worker[rank=31] pid=336, ip=10.0.0.7) ERROR 06-26 23:10:17 [executor.py:527] text");
  CHECK((line.text == "text" && line.host == "10.0.0.7" && line.rank == 31));

  line = split_job_prefix("worker-1: worker-1: [2025-01-29 08:52:43 TP5] text");
  CHECK((line.text == "text" && line.host == "worker-1" && line.local_rank == 5));

  CHECK(split_job_prefix("[2026-04-22 21:34:20] gpu7:812:901 [32523] init.cc:9 (f) NCCL WARN x").nccl_level ==
        NcclLevel::warn);
  CHECK(split_job_prefix("gpu7:812:901 [0] INFO text").nccl_level == NcclLevel::info);
}

TEST_CASE("what only looks like a job's prefix stays") {
  for (const char* text :
       {"RuntimeError: x", "[1] finished collective #2", "[Rank 7] x", "mlx5_0: x", "(see above)", "["}) {
    CHECK(split_job_prefix(text).text == text);
  }
}

TEST_CASE("a line that was spliced into another is given to its own writer") {
  const std::string_view text = "45%|#### | 9/20 [00:04<00:05]gpu7:812:901 [3] init.cc:9 NCCL WARN trouble";
  CHECK(split_job_prefix(text.substr(start_of_spliced_line(text, text.find("trouble")))).host == "gpu7");
  CHECK(start_of_spliced_line("plain [text] trouble", 13) == 0);
}

TEST_CASE("steps and exceptions are told from lines that resemble them") {
  CHECK(is_training_step("{'loss': 1.93, 'epoch': 0.4}"));
  CHECK(is_training_step("step 12: 410 ms"));
  CHECK(!is_training_step("3 packets transmitted, 0% packet loss, time 2003ms"));
  CHECK(!is_training_step("Step 3/9 : RUN make"));
  CHECK(python_exception_type("torch.FooError: text") == "torch.FooError");
  CHECK(!python_exception_type("ncclSystemError: System call failed"));
  CHECK(!python_exception_type("Error: text"));
}

TEST_CASE("redacting a job's line drops paths and settings") {
  CHECK(without_job_secrets("[rank3]: OSError: '/home/alex/x.bin' HF_TOKEN=abc on /dev/shm/nccl-1", "#") ==
        "[rank3]: OSError: '#' HF_TOKEN=# on /dev/shm/nccl-1");
}

}  // namespace
}  // namespace topotriage
