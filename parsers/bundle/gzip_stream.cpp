#include "parsers/bundle/gzip_stream.h"

#include <fmt/format.h>

#include "parsers/bundle/inflater.h"
#include "parsers/facts/text.h"

namespace topotriage {
namespace {

class GzipStream : public ByteStream {
 public:
  GzipStream(ByteStream& packed, OnError on_error) : packed_(packed), on_error_(std::move(on_error)) {}

 private:
  std::string_view read_block() override {
    while (is_in_member_ || start_member()) {
      if (input_.empty()) {
        input_ = packed_.next();
      }
      const bool is_starved = input_.empty();
      const size_t size_before = input_.size();
      const Inflater::Result result = inflater_.inflate(input_, block_);
      if (result.status == Inflater::Status::damaged) {
        report_damage();
        // The search for the next member must not find this one again.
        input_.remove_prefix(!is_starved && input_.size() == size_before ? 1 : 0);
      }
      is_in_member_ = result.status == Inflater::Status::more;
      if (result.size > 0) {
        return {block_.data(), result.size};
      }
      if (is_starved && is_in_member_) {
        on_error_(ErrorType::input_truncated, "the gzip data ends early");
        break;
      }
    }
    return {};
  }

  // A bug report is hundreds of members, so the ones after a damaged member are still worth reading.
  bool start_member() {
    constexpr std::string_view member_start = "\x1f\x8b\x08";
    for (;; input_ = packed_.next()) {
      consume_while(input_, [](char c) { return c == '\0'; });
      if (!input_.empty() && input_.front() != member_start.front()) {
        report_damage();
      }
      if (is_damaged_) {
        input_.remove_prefix(std::min(input_.find(member_start), input_.size()));
      }
      if (!input_.empty()) {
        inflater_.start_member();
        ++members_;
        return true;
      }
      if (packed_.peek(1).empty()) {
        return false;
      }
    }
  }

  void report_damage() {
    if (!is_damaged_) {
      on_error_(ErrorType::input_corrupt, fmt::format("gzip member {} is damaged or fails its checksum",
                                                      std::max(members_, size_t{1})));
    }
    is_damaged_ = true;
  }

  ByteStream& packed_;
  OnError on_error_;
  Inflater inflater_;
  std::string_view input_;
  std::vector<char> block_ = std::vector<char>(stream_block_size);
  size_t members_ = 0;
  bool is_in_member_ = false;
  bool is_damaged_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> open_gzip(ByteStream& packed, OnError on_error) {
  return std::make_unique<GzipStream>(packed, std::move(on_error));
}

}  // namespace topotriage
