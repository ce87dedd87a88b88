#include "parsers/formats/dcgm/json_leaves.h"

#include <algorithm>
#include <optional>
#include <sstream>
#include <utility>

#include <nlohmann/json.hpp>

namespace topotriage {
namespace {

// Unlike a tree, it keeps what came before an error, and where each value was.
class LeafCollector : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit LeafCollector(const std::string& text) : stream_(text), size_(text.size()) {}

  JsonLeaves collect() {
    found_.is_whole = nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, false);
    found_.end = bytes_read();
    return std::move(found_);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(std::nullopt); }
  bool start_array(size_t /*size*/) override { return open(0); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    constexpr size_t longest_key = 64;
    path_.back() = name.substr(0, longest_key);
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  size_t bytes_read() const {
    return size_ - static_cast<size_t>(std::max<std::streamsize>(stream_.rdbuf()->in_avail(), 0));
  }

  void count_item() {
    if (!next_items_.empty()) {
      if (std::optional<size_t>& next = next_items_.back()) {
        path_.back() = std::to_string((*next)++);
      }
    }
  }

  bool add(std::string value) {
    count_item();
    found_.leaves.push_back({path_, std::move(value), bytes_read()});
    constexpr size_t most_leaves = 100'000;
    return found_.leaves.size() < most_leaves;
  }

  bool open(std::optional<size_t> first_item) {
    count_item();
    path_.emplace_back();
    next_items_.push_back(first_item);
    constexpr size_t deepest = 16;
    return path_.size() <= deepest;
  }

  bool close() {
    path_.pop_back();
    next_items_.pop_back();
    return true;
  }

  std::istringstream stream_;
  size_t size_;
  std::vector<std::string> path_;
  std::vector<std::optional<size_t>> next_items_;  // none for an object
  JsonLeaves found_;
};

}  // namespace

JsonLeaves read_json_leaves(const std::string& text) {
  return LeafCollector(text).collect();
}

}  // namespace topotriage
