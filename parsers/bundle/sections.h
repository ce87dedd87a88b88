#pragma once

#include <string>
#include <string_view>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// Whether a file or a section of this name holds only noise or stale copies of kernel messages.
bool is_muted_name(std::string_view name);

// Follows the headings of a bug report and the prompts of a terminal capture, and keeps the context's section
// up to date.
class Sections {
 public:
  explicit Sections(TextContext& context) : context_(context) {}

  // Says whether the line was a heading, a prompt or a separator, which no parser needs to see.
  bool read(const Line& line);

  void finish();

  bool is_muted() const { return is_muted_; }
  bool is_bug_report() const { return is_bug_report_; }
  bool expects_heading() const { return expects_heading_; }

  // Whether the section is the output of pdsh or clush.
  bool is_fan_out() const { return is_fan_out_; }

  // The host in the prompt or the banner above this section.
  const std::string& prompt_host() const { return prompt_host_; }
  bool is_under_banner() const { return is_under_banner_; }

 private:
  bool read_bug_report_line(std::string_view text, const Line& line);
  bool read_heading(std::string_view text);
  bool read_prompt(std::string_view text);
  bool read_host_banner(std::string_view text);
  void start(std::string_view name);

  TextContext& context_;
  std::string prompt_host_;
  std::string banner_host_;
  bool follows_dashes_ = false;
  bool is_under_banner_ = false;
  bool is_muted_ = false;
  bool is_fan_out_ = false;
  bool is_bug_report_ = false;
  bool has_separators_ = false;
  bool expects_heading_ = false;
  bool expects_end_ = false;
};

}  // namespace topotriage
