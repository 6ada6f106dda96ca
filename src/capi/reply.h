// Memory for the lists and strings that a C function hands out.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ebb::capi {

// What a Reply keeps is valid until the same thread starts another, or ends. Make it when the work is done,
// since a callback may make one too.
class Reply {
 public:
  Reply();

  template <class T>
  T* keep(std::vector<T> elements) {
    // Callers take a null list for an absent one.
    elements.reserve(1);
    const auto owner = std::make_shared<std::vector<T>>(std::move(elements));
    kept_.push_back(owner);
    return owner->data();
  }
  const char* keep(std::string string);
  const char** keep(std::vector<std::string> strings);

 private:
  std::vector<std::shared_ptr<void>>& kept_;
};

}  // namespace ebb::capi
