#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/machine.h"

// How reports name the inputs' files. A short name has none of the folders in which the reader keeps them,
// so a report that uses only those can be sent on.

namespace topotriage {

// As much of the path as it takes to tell the file from others.
std::string short_file_name(const Machine& machine, std::string_view source);

// "dmesg.txt, line 48215"
std::string place_phrase(const Machine& machine, const Evidence& evidence);

// "dmesg.txt: it ends early", with short names throughout.
std::string input_error_phrase(const Machine& machine, const InputError& error);

enum class FileNames { short_names, whole_paths };

// The sources that were recognized, each as "name (formats)".
std::vector<std::string> recognized_phrases(const Machine& machine, FileNames names);

// Those in which nothing was, each as "name" or "name (reason)". The collector also saves the answers of
// services that are not there, which are of interest only `with_collected`.
std::vector<std::string> unread_phrases(const Machine& machine, FileNames names, bool with_collected = false);

}  // namespace topotriage
