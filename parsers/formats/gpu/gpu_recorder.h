#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "parsers/facts/gpu_facts.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

// Builds one parser's listing. A GPU that is shown again, as in a monitoring log, costs no more memory.
class GpuRecorder {
 public:
  GpuRecorder(TextContext& context, GpuView view);

  // A record with no identity takes the next place in the current output.
  void add(GpuRecord gpu);

  // For -q and -q -x, which print no index: GPUs are numbered by their order if all of them are there.
  void add_block(GpuRecord gpu);

  // The record at this place among those with no identity.
  GpuRecord& unnamed(size_t position);

  void set_total(int total, const Line& line);

  // Ignores text that does not start with a version, and says whether it did.
  bool set_driver_version(std::string_view text, const Line& line);

  // Notes whether the command above the current line runs in a container. set_total() does so too.
  void note_command();
  void note_container() { listing_.is_from_container = true; }

  // One run of the command is over.
  void end_output();

  // Hands the listing to the facts.
  void finish();

 private:
  using Identity = std::tuple<std::optional<int>, std::optional<Address>, std::optional<std::string>>;

  void add_named(GpuRecord gpu);
  void number_blocks();
  void settle_unnamed();

  TextContext& context_;
  GpuListing listing_;
  std::map<Identity, size_t> positions_;
  std::vector<GpuRecord> blocks_;
  std::string command_;  // the one above the blocks
  std::optional<int> output_total_;
  size_t next_unnamed_ = 0;
};

}  // namespace topotriage
