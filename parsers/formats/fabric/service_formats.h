#pragma once

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

// The formats of Fabric Manager, NVLSM and IMEX. Each is defined in the file of its name.
namespace topotriage {

TextFormat unit_status_format();
TextFormat service_version_format();
TextFormat service_config_format();
TextFormat service_log_format();
TextFormat imex_ctl_format();
TextFormat imex_node_list_format();

PathFormat imex_channels_format();
PathFormat socket_table_format();

}  // namespace topotriage
