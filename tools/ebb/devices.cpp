// `ebb devices`: what the library can compute on.
#include "gpu/devices.h"

#include "base/parallel.h"
#include "base/text.h"
#include "ebb/options.h"
#include "ebb/terminal.h"

namespace ebb::cli {

ExitCode devices(bool json) {
  const gpu::Survey survey = gpu::survey();
  Table table("lllrl", {"Device", "Driver", "Name", "Memory", "Kernels"});
  table.add({"cpu", "", counted(thread_count(), "thread"), "", ""});
  std::vector<Json> documents;
  for (const gpu::Adapter* adapter : survey.devices) {
    const gpu::Description& device = adapter->description;
    const std::string name = text("gpu({})", documents.size());
    std::vector<std::string> libraries;
    if (adapter->offers(gpu::Routine::matmul)) libraries.emplace_back("cuBLAS");
    if (adapter->offers(gpu::Routine::conv)) libraries.emplace_back("cuDNN");
    std::string kernels = device.compiler;
    for (const std::string& library : libraries) kernels += ", " + library;
    table.add({name, device.driver, device.name, byte_size(device.bytes), kernels});
    documents.push_back(Json::object({{"device", name},
                                      {"driver", device.driver},
                                      {"name", device.name},
                                      {"memory_bytes", static_cast<int64_t>(device.bytes)},
                                      {"compiler", device.compiler},
                                      {"float64", device.has_float64},
                                      {"libraries", libraries}}));
  }
  if (json) {
    print_json(Json::object(
        {{"cpu_threads", int64_t{thread_count()}}, {"gpus", documents}, {"notes", survey.absences}}));
    return exit_success;
  }
  table.print();
  if (survey.devices.empty()) print_line("No GPU was found.");
  for (const std::string& absence : survey.absences) print_line(absence, Style::faint);
  return exit_success;
}

}  // namespace ebb::cli
