#include "parsers/bundle/inflater.h"

#include <algorithm>
#include <cstdint>

#ifdef TOPOTRIAGE_WITHOUT_ISAL
#include <zlib.h>
#else
#include <isa-l/igzip_lib.h>
#endif

namespace topotriage {
namespace {

// Both libraries name their buffers alike. Neither writes to its input.
template <typename Stream>
void point_at_buffers(Stream& stream, std::string_view input, std::span<char> output) {
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<uint32_t>(input.size());
  stream.next_out = reinterpret_cast<uint8_t*>(output.data());
  stream.avail_out = static_cast<uint32_t>(output.size());
}

}  // namespace

#ifdef TOPOTRIAGE_WITHOUT_ISAL

struct Inflater::State : z_stream {};

Inflater::Inflater() : state_(std::make_unique<State>()) {
  constexpr int gzip_wrapper = 16;
  inflateInit2(state_.get(), gzip_wrapper + MAX_WBITS);
}

Inflater::~Inflater() {
  inflateEnd(state_.get());
}

void Inflater::start_member() {
  inflateReset(state_.get());
}

Inflater::Result Inflater::inflate(std::string_view& input, std::span<char> output) {
  point_at_buffers(*state_, input, output);
  const int code = ::inflate(state_.get(), Z_NO_FLUSH);
  input.remove_prefix(input.size() - state_->avail_in);
  const size_t size = output.size() - state_->avail_out;
  if (code == Z_STREAM_END) {
    return {Status::member_ended, size};
  }
  return {code == Z_OK || code == Z_BUF_ERROR ? Status::more : Status::damaged, size};
}

#else

struct Inflater::State : inflate_state {};

Inflater::Inflater() : state_(std::make_unique<State>()) {}

Inflater::~Inflater() = default;

void Inflater::start_member() {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_GZIP;
}

Inflater::Result Inflater::inflate(std::string_view& input, std::span<char> output) {
  point_at_buffers(*state_, input, output);
  const int code = isal_inflate(state_.get());
  // After a bad back-reference, avail_in may have wrapped below zero.
  const ptrdiff_t consumed = reinterpret_cast<const char*>(state_->next_in) - input.data();
  input.remove_prefix(static_cast<size_t>(std::clamp<ptrdiff_t>(consumed, 0, std::ssize(input))));
  const size_t size = output.size() - state_->avail_out;
  if (code != ISAL_DECOMP_OK) {
    return {Status::damaged, size};
  }
  return {state_->block_state == ISAL_BLOCK_FINISH ? Status::member_ended : Status::more, size};
}

#endif

}  // namespace topotriage
