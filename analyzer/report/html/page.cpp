#include "analyzer/report/html/page.h"

#include "analyzer/report/picture_marks.h"

namespace topotriage {

// Embedded by the build.
extern const std::string_view colours_css;
extern const std::string_view page_css;
extern const std::string_view page_js;

std::string html_page(std::string_view title, const Markup& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
<main>
{}<footer>Made by topotriage. This file works offline and loads nothing.</footer>
</main>
<script>
{}</script>
</body>
</html>
)",
                     escape_markup(title), colours_css, page_css, body.text, page_js);
}

std::string_view sign_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::fault:
      return sign_of(Severity::error);
    case Verdict::warning:
      return sign_of(Severity::warning);
    case Verdict::clean:
      return "✓";
    case Verdict::inconclusive:
      break;
  }
  return "?";
}

Markup html_header(std::string_view title, std::string_view subtitle, Verdict verdict,
                   std::string_view summary) {
  return markup(R"(<header><h1>{}</h1><p class="faint">{}</p>)"
                R"(<p class="verdict {}"><strong>{} {}</strong> <span>{}</span></p></header>)"
                "\n",
                title, subtitle, to_string(verdict), sign_of(verdict), to_string(verdict), summary);
}

Markup html_section(std::string_view title, const Markup& content) {
  return content.text.empty() ? content : markup("<section><h2>{}</h2>\n{}</section>\n", title, content);
}

Markup html_table(const Table& table) {
  if (table.empty()) {
    return {};
  }
  Markup head;
  for (const std::string& cell : table.front()) {
    head += markup("<th>{}</th>", cell);
  }
  Markup body;
  for (size_t row = 1; row < table.size(); ++row) {
    Markup cells;
    for (const std::string& cell : table[row]) {
      cells += markup("<td>{}</td>", cell);
    }
    body += markup("<tr>{}</tr>\n", cells);
  }
  return markup("<div class=\"wide\"><table><thead><tr>{}</tr></thead>\n<tbody>{}</tbody></table></div>\n",
                head, body);
}

Markup html_list(const std::vector<std::string>& items) {
  Markup list;
  for (const std::string& item : items) {
    list += markup("<li>{}</li>\n", item);
  }
  return items.empty() ? list : markup("<ul>{}</ul>\n", list);
}

Markup html_commands(const std::vector<std::string>& commands) {
  Markup lines;
  for (const std::string& command : commands) {
    lines += markup("{}\n", command);
  }
  return commands.empty() ? lines : markup("<pre>{}</pre>\n", lines);
}

Markup html_fold(std::string_view summary, const Markup& content) {
  return content.text.empty() ? content
                              : markup("<details><summary>{}</summary>\n{}</details>\n", summary, content);
}

Markup html_boot_argument(const std::string& argument) {
  return argument.empty()
             ? Markup()
             : markup("<p>The boot argument by itself (any quotes in it are for GRUB):</p>\n<pre>{}</pre>\n",
                      argument);
}

Markup html_evidence(std::string_view place, std::string_view text) {
  return markup("<div class=\"evidence\"><span class=\"faint\">{}</span><div class=\"line\">{}</div></div>\n",
                place, text);
}

}  // namespace topotriage
