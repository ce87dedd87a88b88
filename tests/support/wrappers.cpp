#include "tests/support/wrappers.h"

#include <algorithm>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

std::vector<std::string_view> lines_to_wrap(std::string_view text) {
  return split(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), '\n');
}

std::string spelled_as(std::string_view text, char character, std::string_view spelling) {
  return fmt::format("{}", fmt::join(split(text, character), spelling));
}

std::string as_html(std::string_view text) {
  const std::string escaped = spelled_as(spelled_as(text, '&', "&amp;"), '"', "&quot;");
  return spelled_as(spelled_as(escaped, '<', "&lt;"), '>', "&gt;");
}

std::string as_json(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\n') {
      escaped += "\\n";
    } else if (c == '"' || c == '\\' || c == '<' || (c > 0 && c < ' ')) {
      escaped += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

Wrapper on_each_line(std::string name,
                     const std::function<std::string(size_t number, std::string_view line)>& wrap,
                     bool keeps_all = true) {
  const auto wrap_lines = [wrap](std::string_view text) {
    std::string result;
    size_t number = 0;
    for (const std::string_view line : lines_to_wrap(text)) {
      result += wrap(++number, line) + "\n";
    }
    return result;
  };
  return {std::move(name), wrap_lines, keeps_all};
}

std::vector<Wrapper> make_wrappers() {
  using Text = std::string_view;
  return {
      {"pre",
       [](Text text) { return "<p>Hi,</p><pre class=\"log\"><code>" + as_html(text) + "</code></pre>\n"; }},
      {"br",
       [](Text text) {
         return "<div>" + spelled_as(spelled_as(as_html(text), ' ', "&nbsp;"), '\n', "<BR/>") + "</div>\n";
       }},
      on_each_line("div",
                   [](size_t, Text line) { return "<div><span>" + as_html(line) + "</span><br></div>"; }),
      {"Jira", [](Text text) { return fmt::format("{{code:java}}{}{{code}}\n", trim_right(text)); }},
      {"issue",
       [](Text text) {
         return fmt::format(R"({{"number":7,"title":"Node down","body":"{}"}})"
                            "\n",
                            as_json(spelled_as(text, '\n', "\r\n")));
       }},
      {"comments",
       [](Text text) {
         return fmt::format("[\n  {{\n    \"id\": 7,\n    \"body\": \"{}\",\n    \"state\": null\n  }}\n]\n",
                            as_json(text));
       }},
      {"HTML in JSON",
       [](Text text) {
         return R"({"description": ")" + as_json("<pre>" + as_html(text) + "</pre>") + "\"}\n";
       }},
      on_each_line("Docker",
                   [](size_t, Text line) {
                     return fmt::format(
                         R"({{"log":"{}\n","stream":"stdout","time":"2026-03-02T03:12:07.41Z"}})",
                         as_json(line));
                   }),
      on_each_line("CRI",
                   [](size_t, Text line) {
                     return fmt::format("2026-03-02T04:12:07.412770123+01:00 stderr F {}", line);
                   }),
      on_each_line("journal",
                   [](size_t, Text line) { return fmt::format(R"({{"MESSAGE":"{}"}})", as_json(line)); }),
      on_each_line("json-pretty",
                   [](size_t, Text line) {
                     return fmt::format("{{\n\t\"PRIORITY\" : \"4\",\n\t\"MESSAGE\" : \"{}\"\n}}",
                                        as_json(line));
                   }),
      on_each_line("grep -n",
                   [](size_t number, Text line) { return fmt::format("{}:{}", number + 6, line); }),
      on_each_line("grep -r", [](size_t, Text line) { return fmt::format("logs/run-2.txt:{}", line); }),
      on_each_line("grep -rnC",
                   [](size_t number, Text line) {
                     return fmt::format("./run-2.log{0}{1}{0}{2}", number % 3 == 1 ? ':' : '-', number, line);
                   }),
      on_each_line("cat -n", [](size_t number, Text line) { return fmt::format("{:6}\t{}", number, line); }),
      on_each_line("cat -n, pasted",
                   [](size_t number, Text line) { return fmt::format("> {:6}  {}", number, line); }),
      on_each_line("srun -l", [](size_t, Text line) { return fmt::format(" 3: {}", line); }),
      {"one line", [](Text text) { return spelled_as(text, '\n', " ") + "\n"; }, false},
      {"reversed",
       [](Text text) {
         std::vector<std::string_view> lines = lines_to_wrap(text);
         std::ranges::reverse(lines);
         return fmt::format("{}\n", fmt::join(lines, "\n"));
       },
       false},
  };
}

}  // namespace

const std::vector<Wrapper>& all_wrappers() {
  static const std::vector<Wrapper> wrappers = make_wrappers();
  return wrappers;
}

std::string wrapped(std::string_view wrapper, std::string_view text) {
  const auto found = std::ranges::find(all_wrappers(), wrapper, &Wrapper::name);
  REQUIRE(found != all_wrappers().end());
  return found->wrap(text);
}

}  // namespace topotriage
