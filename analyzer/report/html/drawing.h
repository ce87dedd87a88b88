#pragma once

#include <string>

#include "analyzer/report/html/markup.h"
#include "analyzer/report/picture.h"

namespace topotriage {

// An <svg> element for a page. Each part lists the findings that name it in `data-findings`.
Markup inline_drawing(const Picture& picture);

// The same as a file of its own, below the verdict.
std::string svg_report(const Diagnosis& diagnosis);

// The class that colours a mark: "error", "warning", "info" or "consequence".
std::string_view style_of(const Mark& mark);

}  // namespace topotriage
