// The collector's layout, and its archive.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include <archive.h>
#include <archive_entry.h>

#include "parsers/facts/text.h"
#include "tools/generator/output.h"

namespace topotriage::generator {
namespace {

std::string manifest_head(const Server& server) {
  const auto yes_no = [](bool value) { return value ? "yes" : "no"; };
  const Fields fields = {
      {"topotriage-bundle", "1"},
      {"collector", "generated"},
      {"host", server.host},
      {"kernel", server.kernel},
      {"arch", server.arch},
      {"time", fmt::format("{}T04:00:00Z", collection_day)},
      {"uid", "0"},
      {"privileged", "yes"},
      {"virtualization", server.virtualization},
      {"fm_installed", yes_no(server.fabric_manager != FabricManager::absent)},
      {"fm_process", yes_no(server.fabric_manager == FabricManager::running)},
      {"imex_installed", yes_no(server.fabric == Fabric::rack)},
      {"imex_process", yes_no(server.fabric == Fabric::rack)},
      {"pci_functions", std::to_string(server.devices.size())},
  };
  std::string text;
  for (const auto& [key, value] : fields) {
    text += fmt::format("{}\t{}\n", key, value);
  }
  return text;
}

std::string manifest_item(std::string_view path, const Command& command) {
  return fmt::format("item\t{}\t{}\t{}\t{}\t{}\n", path, command.exit_code == 0 ? "ok" : "failed",
                     command.exit_code, std::ranges::count(command.output, '\n'), command.command_line);
}

std::string loaded_modules(const Server& server) {
  std::string text;
  for (const std::string_view name : {"nvidia_uvm", "nvidia", "ib_umad", "mlx5_ib", "ib_core", "mlx5_core"}) {
    if (name != "ib_umad" || server.fabric_manager != FabricManager::no_ib_umad) {
      text += fmt::format("{} 262144 0 - Live 0x0000000000000000\n", name);
    }
  }
  return text;
}

la_ssize_t append_to_string(archive* /*writer*/, void* target, const void* bytes, size_t size) {
  static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

void check_archive(archive* writer, la_ssize_t result) {
  if (result < 0) {
    throw std::runtime_error(fmt::format("cannot write the archive: error {}", archive_errno(writer)));
  }
}

void add_member(archive* writer, const std::string& path, std::string_view content) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_set_pathname(entry.get(), path.c_str());
  if (path.ends_with('/')) {
    archive_entry_set_mode(entry.get(), AE_IFDIR | 0755);
  } else if (consume(content, "-> ")) {
    archive_entry_set_mode(entry.get(), AE_IFLNK | 0777);
    archive_entry_set_symlink(entry.get(), std::string(content).c_str());
    content = "";
  } else {
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  }
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
  check_archive(writer, archive_write_header(writer, entry.get()));
  check_archive(writer, archive_write_data(writer, content.data(), content.size()));
}

}  // namespace

std::vector<Command> commands(const Server& server) {
  std::vector<Command> all = log_commands(server);
  std::ranges::copy(nvidia_smi_commands(server), std::back_inserter(all));
  return all;
}

std::string imex_nodes(const Server& server) {
  std::string text;
  for (int tray = 1; tray <= 18; ++tray) {
    text += fmt::format("10.0.{}.{}\n", server.rack, tray);
  }
  return text;
}

Files collector_files(const Server& server) {
  Files files = {
      {"proc/cmdline", kernel_command_line(server) + "\n"},
      {"proc/modules", loaded_modules(server)},
      {"proc/driver/nvidia/version", fmt::format("NVRM version: {}\n", driver_banner(server))},
  };
  if (server.fabric == Fabric::rack) {
    files["etc/nvidia-imex/nodes_config.cfg"] = imex_nodes(server);
  }
  std::string manifest = manifest_head(server);
  for (const auto& [path, content] : files) {
    manifest += manifest_item(path, {.command_line = "/" + path, .output = content});
  }
  add_sysfs(server, files);
  const auto is_attribute = [](const auto& file) {
    return file.first.starts_with("sys/devices/") && !file.first.ends_with('/');
  };
  manifest += fmt::format("item\tsys\tok\t-\t{}\t/sys\n", std::ranges::count_if(files, is_attribute));
  const std::string channels = "dev/nvidia-caps-imex-channels";
  if (server.fabric == Fabric::rack) {
    files[channels + "/channel0"] = "";
  }
  manifest +=
      fmt::format("item\t{0}\t{1}\t-\t-\t/{0}\n", channels, server.fabric == Fabric::rack ? "ok" : "absent");
  for (const Command& command : commands(server)) {
    files["commands/" + command.file] = command.output;
    manifest += manifest_item("commands/" + command.file, command);
  }
  files[std::string(manifest_name)] = manifest + "end\n";
  return files;
}

std::string tar_gz(const Files& files) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> owner(archive_write_new(),
                                                                      archive_write_free);
  archive* writer = owner.get();
  check_archive(writer, archive_write_set_format_gnutar(writer));
  check_archive(writer, archive_write_add_filter_gzip(writer));
  check_archive(writer, archive_write_set_options(writer, "gzip:!timestamp"));
  check_archive(writer, archive_write_set_bytes_in_last_block(writer, 1));
  check_archive(writer, archive_write_open(writer, &bytes, nullptr, append_to_string, nullptr));
  const std::string manifest(manifest_name);
  add_member(writer, manifest, files.at(manifest));
  for (const auto& [path, content] : files) {
    if (path != manifest) {
      add_member(writer, path, content);
    }
  }
  check_archive(writer, archive_write_close(writer));
  return bytes;
}

}  // namespace topotriage::generator
