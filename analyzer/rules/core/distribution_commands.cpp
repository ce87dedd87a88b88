#include "analyzer/rules/core/distribution_commands.h"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

namespace topotriage {
namespace {

constexpr std::string_view debian_install = "sudo apt-get install ";
constexpr std::string_view debian_initramfs = "sudo update-initramfs -u";

std::vector<std::string> commands_for_every_distribution(const CommandByDistribution& command) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view distributions, const std::string& line) {
    if (!line.empty()) {
      lines.push_back(fmt::format("# {}: {}", distributions, line));
    }
  };
  if (!command.ubuntu.empty()) {
    lines.push_back(
        fmt::format("{}   # {}", command.ubuntu, command.debian.empty() ? "Ubuntu, Debian" : "Ubuntu"));
  }
  add("Debian", command.debian);
  if (command.red_hat == command.suse) {
    add("RHEL family, SUSE", command.red_hat);
  } else {
    add("RHEL family", command.red_hat);
    add("SUSE", command.suse);
  }
  return lines;
}

std::vector<std::string> as_command_list(const std::string& command) {
  return command.empty() ? std::vector<std::string>() : std::vector{command};
}

}  // namespace

std::vector<std::string> distribution_commands(const Machine& machine, const CommandByDistribution& command) {
  switch (machine.software.distribution) {
    case Distribution::ubuntu:
      return as_command_list(command.ubuntu);
    case Distribution::debian:
      return as_command_list(command.debian.empty() ? command.ubuntu : command.debian);
    case Distribution::red_hat:
      return as_command_list(command.red_hat);
    case Distribution::suse:
      return as_command_list(command.suse);
    case Distribution::unknown:
      break;
  }
  return commands_for_every_distribution(command);
}

std::vector<std::string> install_commands(const Machine& machine, const CommandByDistribution& packages) {
  const auto with = [](std::string_view installer, const std::string& names) {
    return names.empty() ? "" : std::string(installer) + names;
  };
  return distribution_commands(machine, {.ubuntu = with(debian_install, packages.ubuntu),
                                         .debian = with(debian_install, packages.debian),
                                         .red_hat = with("sudo dnf install ", packages.red_hat),
                                         .suse = with("sudo zypper install ", packages.suse)});
}

std::vector<std::string> initramfs_commands(const Machine& machine) {
  return distribution_commands(
      machine,
      {.ubuntu = std::string(debian_initramfs), .red_hat = "sudo dracut -f", .suse = "sudo dracut -f"});
}

// GRUB would end the command at a bare semicolon, so the value keeps its quotes.
std::vector<std::string> boot_argument_commands(const Machine& machine, std::string_view name,
                                                std::string_view key, std::string_view value) {
  const std::string setting =
      fmt::format(R"(echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {}=\"{}\""')", key, value);
  const std::string grubby = fmt::format(R"(sudo grubby --update-kernel=ALL --args='{}="{}"')", key, value);
  if (machine.software.distribution == Distribution::red_hat) {
    return {grubby, "# After the reboot, check that /proc/cmdline has all of it."};
  }
  if (machine.software.distribution == Distribution::suse) {
    return {setting + " | sudo tee -a /etc/default/grub", "sudo grub2-mkconfig -o /boot/grub2/grub.cfg"};
  }
  std::vector<std::string> commands = {fmt::format("{} | sudo tee /etc/default/grub.d/{}.cfg", setting, name),
                                       "sudo update-grub"};
  if (machine.software.distribution == Distribution::unknown) {
    commands.emplace_back(
        "# That is for Ubuntu and Debian. RHEL family: pass it to grubby --update-kernel=ALL --args");
  }
  return commands;
}

std::vector<std::string> translate_debian_commands(const Machine& machine,
                                                   const std::vector<std::string>& commands) {
  std::vector<std::string> translated;
  for (const std::string& command : commands) {
    std::vector<std::string> lines = {command};
    if (command == debian_initramfs) {
      lines = initramfs_commands(machine);
    } else if (command.starts_with(debian_install)) {
      const std::string names = command.substr(debian_install.size());
      lines = install_commands(machine, {.ubuntu = names, .red_hat = names, .suse = names});
    }
    std::ranges::move(lines, std::back_inserter(translated));
  }
  return translated;
}

}  // namespace topotriage
