#pragma once

#include <string>
#include <vector>

#include "tools/generator/generate.h"
#include "tools/generator/server.h"

// What each program and file of a Server would show.
namespace topotriage::generator {

// Every machine boots at 01:00:00 on this day and is collected at 04:00:00.
constexpr std::string_view collection_day = "2026-03-02";
constexpr std::string_view manifest_name = "topotriage-manifest.txt";

struct Command {
  std::string file;
  std::string command_line;
  std::string output;
  int exit_code = 0;
};

std::vector<Command> commands(const Server& server);
std::vector<Command> nvidia_smi_commands(const Server& server);
std::vector<Command> log_commands(const Server& server);
std::string kernel_command_line(const Server& server);
std::string driver_banner(const Server& server);
std::string imex_nodes(const Server& server);

enum class Hex { no, yes };
std::string lspci_text(const Server& server, Hex hex);

std::string modalias(const Device& device);
std::string_view driver_name(const Device& device);  // empty when none is bound
Fields child_names(const Device& device);            // such as {"net", "ibp3s0f0"}
void add_sysfs(const Server& server, Files& files);

std::string dump_json(const Server& server);
Files collector_files(const Server& server);
std::string tar_gz(const Files& files);

}  // namespace topotriage::generator
