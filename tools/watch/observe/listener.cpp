#include "observe/listener.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <random>

#include "tables.h"

namespace ebb::watch {

using shared::word_length;

// The name is abstract, so it leaves no file behind, and a service that changes its user or root still finds
// it.
Listener::Listener()
    : address_("ebb-watch-"), socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  std::random_device random;
  while (address_.size() < 2 * word_length) address_ += static_cast<char>('a' + random() % 26);
  sockaddr_un name{.sun_family = AF_UNIX};
  std::memcpy(name.sun_path + 1, address_.data(), word_length);
  const int on = 1;
  if (setsockopt(descriptor(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(descriptor(), reinterpret_cast<sockaddr*>(&name),
           offsetof(sockaddr_un, sun_path) + 1 + word_length) != 0) {
    fail("cannot open a socket for the probe: {}", std::strerror(errno));
  }
}

std::optional<Listener::Arrival> Listener::receive() {
  while (true) {
    std::array<char, word_length> secret{};
    iovec part{secret.data(), secret.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(int))> control{};
    msghdr message{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    if (recvmsg(descriptor(), &message, MSG_CMSG_CLOEXEC) < 0) return std::nullopt;

    Arrival arrival{0, Descriptor()};
    for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr; item = CMSG_NXTHDR(&message, item)) {
      if (item->cmsg_type == SCM_CREDENTIALS) std::memcpy(&arrival.pid, CMSG_DATA(item), sizeof arrival.pid);
      for (size_t at = 0; item->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < item->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(item) + at, sizeof number);
        arrival.tables = Descriptor(number);
      }
    }
    const bool knows_secret = address_.ends_with(std::string_view(secret.data(), secret.size()));
    if (knows_secret && arrival.pid > 0 && arrival.tables.number() >= 0) return arrival;
  }
}

}  // namespace ebb::watch
