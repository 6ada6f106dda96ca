// Gives native frames their functions and source lines, from the modules' files.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "report/report.h"

namespace ebb::watch {

class Symbols {
 public:
  Symbols();
  ~Symbols();

  // Opens it now, since a library that was unpacked from a jar is deleted when its program ends.
  void keep(const std::string& path, int pid);
  void name(NativeFrame& frame);

 private:
  class Module;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace ebb::watch
