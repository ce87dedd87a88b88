#pragma once

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

// The sources of InfiniBand and RoCE ports.
namespace topotriage {

PathFormat infiniband_sysfs_format();
TextFormat ibstat_format();

}  // namespace topotriage
