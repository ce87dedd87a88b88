#pragma once

#include <memory>

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

// proc/cmdline, proc/modules and DMI attributes, as files of a bundle or a sosreport.
std::unique_ptr<PathParser> make_host_files_parser(Facts& facts);

// The same inside a bug report or a paste, with uname, the loaded driver's version and dmidecode.
std::unique_ptr<TextParser> make_host_text_parser(TextContext& context);

}  // namespace topotriage
