#include "tools/cli/draft_file.h"

#include <atomic>
#include <csignal>

#include <boost/filesystem/operations.hpp>
#include <unistd.h>

namespace topotriage {
namespace {

std::atomic<const char*> open_draft = nullptr;

// The program still ends by the signal, so that a shell loop around it stops too.
void remove_draft_and_end(int signal_number) {
  if (const char* path = open_draft.load(); path != nullptr) {
    unlink(path);
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

}  // namespace

DraftFile::DraftFile(const std::string& target)
    : path_(target + boost::filesystem::unique_path(".%%%%%%%%.part").string()) {
  open_draft = path_.c_str();
  for (const int signal_number : {SIGINT, SIGHUP, SIGTERM, SIGQUIT}) {
    if (std::signal(signal_number, remove_draft_and_end) == SIG_IGN) {  // as under nohup
      std::signal(signal_number, SIG_IGN);
    }
  }
}

DraftFile::~DraftFile() {
  unlink(path_.c_str());
  open_draft = nullptr;
}

}  // namespace topotriage
