#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// What lspci prints under one function's first line. Lines are known by their keys and not by their
// indentation, which pasting loses. grep may have left any subset of them, so a missing line proves something
// only in a block that has its opening lines and its end.
class LspciBlock {
 public:
  LspciBlock(const TextContext& context, PciFunction function)
      : context_(&context), function_(std::move(function)) {}

  // Whether the line has one of lspci's keys, or is a row of its hex dump.
  bool read(const Line& line);

  // A blank line came. It may be the start of an indented line that was cut.
  void mark_end() { has_end_ = true; }

  // The next function came, so nothing was cut from the end.
  void mark_successor() { has_end_ = has_successor_ = true; }

  bool has_end() const { return has_end_; }
  bool is_verbose() const { return is_verbose_; }
  bool has_kernel_lines() const { return lists_modules_ || function_.driver; }
  bool was_access_denied() const { return was_access_denied_; }

  // True once a line has come that only the hex dump can follow.
  bool is_past_capabilities() const { return is_past_capabilities_; }

  // The driver is empty if the block shows none, which means something only if other blocks show one.
  PciFunction finish() &&;

 private:
  // "SrcValid+ TransBlk- ...", which lspci itself wraps from 3.13 on, and a terminal at any time.
  struct FlagRegister {
    std::string text;
    Evidence evidence;  // the first line, or the first with a "+"
  };

  // After grep, a repeated key belongs to a function whose first line is gone.
  template <typename Value>
  void keep_first(BoxedFact<Value>& fact, Value value, const Line& line) const {
    if (!fact) {
      fact = Seen<Value>{std::move(value), context_->evidence(line)};
    }
  }

  bool read_general(std::string_view key, std::string_view value, const Line& line);
  bool read_register(std::string_view key, std::string_view value, const Line& line);
  bool read_vpd(std::string_view text, const Line& line);
  void read_placement(std::string_view text, std::string_view node_label, std::string_view group_label,
                      const Line& line);
  void read_capability(std::string_view value, const Line& line);
  void read_region(std::optional<int> number, std::string_view value, const Line& line);
  bool continue_flags(std::string_view text, const Line& line);
  void decode_acs();
  void decode_aer();
  void read_sriov(std::string_view text);
  void mark_absent_capabilities();

  const TextContext* context_;
  PciFunction function_;
  std::string config_;
  std::map<std::string, FlagRegister, std::less<>> flags_;  // by lspci's label
  std::string open_flags_;  // the label of the line above, if the next may continue it
  uint64_t open_flags_line_ = 0;
  SriovLayout sriov_;
  int next_bar_ = 0;
  bool are_vfs_enabled_ = false;
  bool is_verbose_ = false;
  bool has_capabilities_ = false;
  bool lists_acs_ = false;
  bool lists_aer_ = false;
  bool lists_modules_ = false;
  bool is_past_capabilities_ = false;
  bool was_access_denied_ = false;
  bool has_end_ = false;
  bool has_successor_ = false;
};

}  // namespace topotriage
