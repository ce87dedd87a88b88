#include "parsers/formats/gpu/gpu_recorder.h"

#include <algorithm>
#include <utility>

#include "parsers/facts/text.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// More than this in one output are repeated samples, not more GPUs.
constexpr size_t most_gpus_in_output = 32;

// The N of "nvidia-smi -i N".
std::optional<std::string> index_in_command(std::string_view command) {
  if (!contains(command, "nvidia-smi")) {
    return std::nullopt;
  }
  static const Pattern option(R"( (?:-i ?|--id[= ])(\d{1,2})(?: |$))");
  const auto found = option.find(before(command, "|"));
  return found ? std::optional(std::string((*found)[1])) : std::nullopt;
}

// Whether the command runs its program in a container or a job that need not see every GPU.
bool runs_on_share_of_gpus(const TextContext& context) {
  const std::string_view command = context.section;
  static const Pattern runner(
      R"(^(?:\S*/)?(?:docker|podman|nerdctl|ctr|crictl|kubectl|oc|enroot|singularity|apptainer|srun) )");
  static const Pattern every_gpu(R"(--gpus[ =]["']?all|gpu=all)");
  return !command.empty() && (context.is_in_container || runner.matches(command)) &&
         !every_gpu.matches(command);
}

}  // namespace

GpuRecorder::GpuRecorder(TextContext& context, GpuView view) : context_(context) {
  listing_.view = view;
}

void GpuRecorder::add(GpuRecord gpu) {
  if (gpu.has_identity()) {
    add_named(std::move(gpu));
  } else if (!gpu.evidence.source.empty()) {
    unnamed(next_unnamed_++).absorb(gpu);
  }
}

void GpuRecorder::add_named(GpuRecord gpu) {
  Identity identity{gpu.index(), gpu.address(), gpu.uuid()};
  if (const auto known = positions_.find(identity); known != positions_.end()) {
    listing_.gpus[known->second].absorb(gpu);
  } else if (context_.facts.has_room_for_record(listing_.gpus.size(), context_.source)) {
    positions_.emplace(std::move(identity), listing_.gpus.size());
    listing_.gpus.push_back(std::move(gpu));
  }
}

void GpuRecorder::add_block(GpuRecord gpu) {
  if (blocks_.size() == most_gpus_in_output) {
    output_total_.reset();
    end_output();
  }
  blocks_.push_back(std::move(gpu));
}

GpuRecord& GpuRecorder::unnamed(size_t position) {
  position = std::min(position, most_gpus_in_output);
  if (position >= listing_.unnamed.size()) {
    listing_.unnamed.resize(position + 1);
  }
  return listing_.unnamed[position];
}

void GpuRecorder::set_total(int total, const Line& line) {
  output_total_ = total;
  note_command();
  command_ = context_.section;
  if (!listing_.total || total > listing_.total->value) {
    listing_.total = Seen<int>{total, context_.evidence(line)};
  }
}

void GpuRecorder::note_command() {
  listing_.is_from_container = listing_.is_from_container || runs_on_share_of_gpus(context_);
}

bool GpuRecorder::set_driver_version(std::string_view text, const Line& line) {
  const auto version = leading_driver_version(text);
  if (version && !listing_.driver_version) {
    listing_.driver_version = Seen<std::string>{std::string(*version), context_.evidence(line)};
  }
  return version.has_value();
}

void GpuRecorder::number_blocks() {
  if (output_total_ == static_cast<int>(blocks_.size())) {
    for (size_t i = 0; i < blocks_.size(); ++i) {
      blocks_[i].set(GpuField::index, {std::to_string(i), blocks_[i].evidence});
    }
  } else if (const auto index = index_in_command(command_); index && blocks_.size() == 1) {
    blocks_[0].set(GpuField::index, {*index, blocks_[0].evidence});
  }
}

void GpuRecorder::end_output() {
  number_blocks();
  for (GpuRecord& block : blocks_) {
    add(std::move(block));
  }
  blocks_.clear();
  command_.clear();
  output_total_.reset();
  next_unnamed_ = 0;
}

// A fragment may have gained an identity line by line, or turned out to be a series of samples.
void GpuRecorder::settle_unnamed() {
  std::vector<GpuRecord> records = std::exchange(listing_.unnamed, {});
  const bool is_series = records.size() > most_gpus_in_output;
  if (is_series) {
    records.back().values.erase(GpuField::address);
    records.back().values.erase(GpuField::uuid);
  }
  for (GpuRecord& gpu : records) {
    if (gpu.has_identity()) {
      add_named(std::move(gpu));
    } else if (gpu.has_readings()) {
      unnamed(is_series ? 0 : listing_.unnamed.size()).absorb(gpu);
    }
  }
}

void GpuRecorder::finish() {
  end_output();
  settle_unnamed();
  const bool is_empty = listing_.gpus.empty() && listing_.unnamed.empty() && !listing_.total &&
                        !listing_.driver_version && !listing_.is_from_container;
  auto& listings = context_.facts.gpu.listings;
  if (!is_empty && context_.facts.has_room_for_record(listings.size(), context_.source)) {
    listing_.source = context_.source;
    listings.push_back(std::move(listing_));
  }
}

}  // namespace topotriage
