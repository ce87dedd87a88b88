#pragma once

#include "parsers/formats/text_parser.h"

// The outputs of nvidia-smi, and other listings of GPUs.
namespace topotriage {

TextFormat smi_query_format();
TextFormat smi_xml_format();
TextFormat smi_csv_format();
TextFormat smi_table_format();
TextFormat smi_list_format();
TextFormat smi_topo_format();
TextFormat smi_error_format();
TextFormat check_fabric_format();
TextFormat gpu_information_format();
TextFormat environment_report_format();

}  // namespace topotriage
