#pragma once

#include "parsers/formats/path_parser.h"
#include "parsers/formats/text_parser.h"

namespace topotriage {

PathFormat pci_sysfs_format();
PathFormat proc_bus_pci_format();

TextFormat topo_dump_format();
TextFormat lspci_format();
TextFormat lspci_tree_format();
TextFormat hwloc_format();

}  // namespace topotriage
