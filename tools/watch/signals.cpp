#include "signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <cstring>

namespace ebb::watch {

Signals::Signals() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
                           SIGTSTP, SIGCONT, SIGPIPE}) {
    sigaddset(&taken, number);
  }
  sigprocmask(SIG_BLOCK, &taken, &earlier_mask_);
  file_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  require(descriptor() >= 0, "cannot take signals: {}", std::strerror(errno));
}

std::optional<Signals::Arrival> Signals::receive() {
  signalfd_siginfo information{};
  if (read(descriptor(), &information, sizeof information) != sizeof information) return std::nullopt;
  return Arrival{static_cast<int>(information.ssi_signo), information.ssi_code == SI_KERNEL};
}

}  // namespace ebb::watch
