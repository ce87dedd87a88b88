#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <fmt/format.h>

// Small outputs of nvidia-smi for tests. GPU n is on bus 0x10 + n.
namespace topotriage {

inline std::string sample_uuid(int index) {
  return fmt::format("GPU-{:08x}-1111-4222-8333-444444444444", index + 1);
}

inline std::string sample_query_header(int attached) {
  return fmt::format(
      "==============NVSMI LOG==============\n\nDriver Version    : 550.90.07\nAttached GPUs     : {}\n",
      attached);
}

inline std::string sample_query_block(int index, std::string_view more_lines = "") {
  return fmt::format(
      "GPU 00000000:{:02X}:00.0\n    Product Name       : NVIDIA L40S\n    GPU UUID           : {}\n"
      "    Performance State  : P0\n{}\n",
      0x10 + index, sample_uuid(index), more_lines);
}

// A whole nvidia-smi -q of one GPU.
inline std::string sample_query(std::string_view more_lines) {
  return sample_query_header(1) + sample_query_block(0, more_lines);
}

// One GPU of nvidia-smi nvlink -s. In `links`, "+" is up and "-" is inactive.
inline std::string sample_links(int index, std::string_view name, std::string_view links) {
  std::string text = fmt::format("GPU {}: {} (UUID: {})\n", index, name, sample_uuid(index));
  for (size_t link = 0; link < links.size(); ++link) {
    text += fmt::format("\t Link {}: {}\n", link, links[link] == '+' ? "25 GB/s" : "<inactive>");
  }
  return text;
}

inline std::string sample_matrix(int gpus, const std::function<std::string(int, int)>& cell) {
  std::string text;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text += fmt::format("\tGPU{}", gpu);
  }
  text += "\tCPU Affinity\n";
  for (int a = 0; a < gpus; ++a) {
    text += fmt::format("GPU{}", a);
    for (int b = 0; b < gpus; ++b) {
      text += "\t" + (a == b ? " X " : cell(a, b));
    }
    text += "\t0-23\n";
  }
  return text;
}

// lspci -nn of a host bridge and L40S cards, with an optional line under each card.
inline std::string sample_gpu_lspci(int gpus, std::string_view detail = "") {
  std::string text = "00:00.0 Host bridge [0600]: Intel Corporation Device [8086:09a2] (rev 04)\n";
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text += fmt::format(
        "{:02x}:00.0 3D controller [0302]: NVIDIA Corporation AD102GL [L40S] [10de:26b9] (rev a1)\n{}",
        0x10 + gpu, detail);
  }
  return text;
}

}  // namespace topotriage
