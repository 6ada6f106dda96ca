// Why a program cannot take the probe.
#pragma once

#include <string>

namespace ebb::watch {

// "is statically linked" or the like; empty if the file shows no obstacle.
std::string obstacle_to_probe(const std::string& path);

// The file that a shell would run for a command's name; empty if there is none.
std::string find_on_path(const std::string& name);

}  // namespace ebb::watch
