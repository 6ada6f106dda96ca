// The entry points for libFuzzer. FUZZ_PARSER names the parser, and FUZZ_SEEDS a folder to write its seeds
// to.
#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "base/setting.h"
#include "fuzz/parsers.h"
#include "memory/ledger.h"

namespace {

const ebb::fuzz::Parser* parser = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const std::string name = ebb::setting("FUZZ_PARSER");
  for (const ebb::fuzz::Parser& known : ebb::fuzz::parsers()) {
    if (name == known.name) parser = &known;
  }
  ebb::require(parser != nullptr, "FUZZ_PARSER names no parser");
  if (const std::string folder = ebb::setting("FUZZ_SEEDS"); !folder.empty()) {
    int number = 0;
    for (const std::string& seed : parser->seeds())
      std::ofstream(ebb::text("{}/seed-{}", folder, number++), std::ios::binary) << seed;
  }
  // A small sparse file may stand for a huge array.
  ebb::ledger::set_limit(size_t{64} << 20);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    parser->read({bytes, size});
  } catch (const ebb::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
