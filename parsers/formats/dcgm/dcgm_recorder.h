#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "parsers/facts/dcgm_facts.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/text_parser.h"

// What the parsers of DCGM's outputs share.
namespace topotriage {

enum class DcgmStatus { pass, skip, warn, fail };

// "Pass", "Healthy", "Not Run", "Failure" and so on, in any case.
std::optional<DcgmStatus> parse_dcgm_status(std::string_view word);

// "0, 2, 3".
std::vector<int> parse_dcgm_gpus(std::string_view list);

// One test of a diagnostic, or one system of a health report.
struct DcgmTest {
  struct Result {
    DcgmStatus status = DcgmStatus::pass;
    std::optional<int> gpu;  // none for the test as a whole
    Evidence evidence;
  };

  std::string name;
  std::vector<Result> results;
  std::vector<DcgmMessage> messages;
};

// Builds one parser's facts. A message that is repeated, as in a log, costs no more memory.
class DcgmRecorder {
 public:
  DcgmRecorder(TextContext& context, DcgmTool tool) : context_(context), tool_(tool) {}

  // Fills in the GPU, its address and the Xid, where the text names them.
  void add(DcgmMessage message);

  // Adds its messages, and an empty one for each failure that none explains.
  void add(DcgmTest test);

  void add_gpu(int index, const Evidence& line, std::string_view serial = {});
  GpuRecorder& gpus() { return gpus_; }

  // One run is over. Its passes count only if it is whole.
  void end_output(bool is_whole);

  void finish();

 private:
  using Key = std::tuple<std::string, std::optional<int>, std::optional<int>, std::string>;

  TextContext& context_;
  DcgmTool tool_;
  GpuRecorder gpus_{context_, GpuView::dcgm};
  DcgmOutput output_;
  std::map<Key, size_t> positions_;
};

}  // namespace topotriage
