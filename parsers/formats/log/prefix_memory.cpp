#include "parsers/formats/log/prefix_memory.h"

namespace topotriage {
namespace {

// With a second stamp or syslog's count of repeats, the prefix would go on.
bool is_plain_message_start(std::string_view text) {
  return !text.empty() && text.front() != '[' && text.front() != ' ' && !text.starts_with("message repeated");
}

}  // namespace

LogMessage PrefixMemory::read(const Line& line) {
  if (!prefix_.empty() && line.text.starts_with(prefix_) &&
      is_plain_message_start(line.text.substr(prefix_.size()))) {
    LogMessage message = first_;
    message.line = line;
    message.host = line.text.substr(host_column_, first_.host.size());
    message.tag = "kernel";
    message.text = line.text.substr(prefix_.size());
    return message;
  }
  const LogMessage message = read_log_message(line);
  const std::string_view prefix(line.text.data(), message.text.data());
  prefix_.clear();
  if (message.tag == "kernel" && !message.host.empty() && prefix.ends_with("kernel: ")) {
    prefix_ = prefix;
    first_ = message;
    host_column_ = static_cast<size_t>(message.host.data() - line.text.data());
  }
  return message;
}

}  // namespace topotriage
