// The driver interface over OpenCL 1.2.
#include "gpu/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <bit>

#include "base/error.h"
#include "base/shared_library.h"
#include "base/signal_keeper.h"
#include "gpu/kernels/arguments.h"

namespace ebb::gpu {
namespace {

SignalKeeper keep_signals() { return SignalKeeper({"libLLVM", "libpocl"}); }

#define EBB_OPENCL_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.find(#name))

struct Api {
  SharedLibrary library = SharedLibrary::open("libOpenCL.so.1");
  EBB_OPENCL_FUNCTION(clGetPlatformIDs);
  EBB_OPENCL_FUNCTION(clGetDeviceIDs);
  EBB_OPENCL_FUNCTION(clGetDeviceInfo);
  EBB_OPENCL_FUNCTION(clCreateContext);
  EBB_OPENCL_FUNCTION(clReleaseContext);
  EBB_OPENCL_FUNCTION(clCreateCommandQueue);
  EBB_OPENCL_FUNCTION(clReleaseCommandQueue);
  EBB_OPENCL_FUNCTION(clCreateBuffer);
  EBB_OPENCL_FUNCTION(clReleaseMemObject);
  EBB_OPENCL_FUNCTION(clEnqueueMigrateMemObjects);
  EBB_OPENCL_FUNCTION(clEnqueueReadBuffer);
  EBB_OPENCL_FUNCTION(clEnqueueWriteBuffer);
  EBB_OPENCL_FUNCTION(clEnqueueFillBuffer);
  EBB_OPENCL_FUNCTION(clCreateProgramWithSource);
  EBB_OPENCL_FUNCTION(clCreateProgramWithBinary);
  EBB_OPENCL_FUNCTION(clBuildProgram);
  EBB_OPENCL_FUNCTION(clGetProgramInfo);
  EBB_OPENCL_FUNCTION(clGetProgramBuildInfo);
  EBB_OPENCL_FUNCTION(clReleaseProgram);
  EBB_OPENCL_FUNCTION(clCreateKernel);
  EBB_OPENCL_FUNCTION(clReleaseKernel);
  EBB_OPENCL_FUNCTION(clSetKernelArg);
  EBB_OPENCL_FUNCTION(clEnqueueNDRangeKernel);
  EBB_OPENCL_FUNCTION(clFinish);
};

bool is_lack_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

void check(cl_int status, const char* function) {
  if (status == CL_SUCCESS) return;
  if (is_lack_of_memory(status))
    fail(ErrorKind::out_of_memory, "out of memory: {} failed with OpenCL error {}", function, status);
  fail("{} failed with OpenCL error {}", function, status);
}

// For a function that is asked first for a text's size, and then for the text.
template <class Query>
std::string text_from(const Query& query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string result(size, '\0');
  query(size, result.data(), nullptr);
  result.resize(std::min(result.find('\0'), size));
  return result;
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

class OpenclSession final : public Session {
 public:
  OpenclSession(const Api& api, cl_platform_id platform, cl_device_id device, const char* options)
      : api_(api),
        device_(device),
        options_(options),
        context_(nullptr, api.clReleaseContext),
        queue_(nullptr, api.clReleaseCommandQueue) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(platform), 0};
    cl_int status = CL_SUCCESS;
    context_.reset(api.clCreateContext(properties, 1, &device, nullptr, nullptr, &status));
    check(status, "clCreateContext");
    queue_.reset(api.clCreateCommandQueue(context_.get(), device, 0, &status));
    check(status, "clCreateCommandQueue");
  }

  Buffer allocate(size_t bytes) override {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(api_.clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status),
                         api_.clReleaseMemObject);
    if (status == CL_SUCCESS) {
      // Drivers put off finding the memory until its first use, when a refusal would come too late.
      cl_mem handle = buffer.get();
      status = api_.clEnqueueMigrateMemObjects(queue_.get(), 1, &handle,
                                               CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
    }
    if (status == CL_INVALID_BUFFER_SIZE || is_lack_of_memory(status)) return 0;
    check(status, "clCreateBuffer");
    return reinterpret_cast<Buffer>(buffer.release());
  }

  void release(Buffer buffer) noexcept override {
    api_.clFinish(queue_.get());
    api_.clReleaseMemObject(memory(buffer));
  }

  void unload(Program program) noexcept override {
    api_.clFinish(queue_.get());
    api_.clReleaseKernel(reinterpret_cast<cl_kernel>(program));
  }

  void write(Operand to, const void* source, size_t bytes) override {
    check(api_.clEnqueueWriteBuffer(queue_.get(), memory(to.buffer), CL_TRUE, to.offset, bytes, source, 0,
                                    nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  void read(void* destination, Operand from, size_t bytes) override {
    check(api_.clEnqueueReadBuffer(queue_.get(), memory(from.buffer), CL_TRUE, from.offset, bytes,
                                   destination, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  void zero(Operand start, size_t bytes) override {
    constexpr std::array<std::byte, 16> zeros{};
    const size_t width =
        size_t{1} << std::countr_zero(static_cast<size_t>(start.offset) | bytes | zeros.size());
    check(api_.clEnqueueFillBuffer(queue_.get(), memory(start.buffer), zeros.data(), width, start.offset,
                                   bytes, 0, nullptr, nullptr),
          "clEnqueueFillBuffer");
  }

  Program compile(const std::string& source, std::string& binary) override {
    const SignalKeeper keeper = keep_signals();
    const char* lines = source.c_str();
    cl_int status = CL_SUCCESS;
    const Owned<cl_program> program(
        api_.clCreateProgramWithSource(context_.get(), 1, &lines, nullptr, &status), api_.clReleaseProgram);
    check(status, "clCreateProgramWithSource");
    status = api_.clBuildProgram(program.get(), 1, &device_, options_, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail("the OpenCL driver cannot compile a kernel: {}",
           text_from([&](size_t size, void* to, size_t* needed) {
             return api_.clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, size, to,
                                               needed);
           }));
    }
    check(status, "clBuildProgram");
    size_t size = 0;
    api_.clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    binary.resize(size);
    char* bytes = binary.data();
    if (api_.clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes),
                              nullptr) != CL_SUCCESS)
      binary.clear();
    // The kernel keeps its program alive.
    cl_kernel kernel = api_.clCreateKernel(program.get(), "run", &status);
    check(status, "clCreateKernel");
    return reinterpret_cast<Program>(kernel);
  }

  Program load(const std::string& binary) override {
    const SignalKeeper keeper = keep_signals();
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const Owned<cl_program> program(
        api_.clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, nullptr),
        api_.clReleaseProgram);
    if (!program || api_.clBuildProgram(program.get(), 1, &device_, options_, nullptr, nullptr) != CL_SUCCESS)
      return 0;
    return reinterpret_cast<Program>(api_.clCreateKernel(program.get(), "run", nullptr));
  }

  void launch(Program program, int64_t groups, std::span<const std::byte> arguments,
              std::span<const Operand> operands) override {
    auto* kernel = reinterpret_cast<cl_kernel>(program);
    cl_uint index = 0;
    const auto add = [&](const void* value, size_t size) {
      check(api_.clSetKernelArg(kernel, index++, size, value), "clSetKernelArg");
    };
    add(arguments.data(), arguments.size());
    for (const Operand& operand : operands) {
      static_assert(sizeof operand.buffer == sizeof(cl_mem));
      add(&operand.buffer, sizeof operand.buffer);
      add(&operand.offset, sizeof operand.offset);
    }
    const size_t local = group_size;
    const size_t global = static_cast<size_t>(groups) * local;
    check(api_.clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
    // A queue has no bound of its own.
    if (++launches_ % most_queued == 0) fence();
  }

  void fence() override { check(api_.clFinish(queue_.get()), "clFinish"); }
  std::optional<size_t> free_bytes() override { return std::nullopt; }

 private:
  static constexpr unsigned most_queued = 1024;

  static cl_mem memory(Buffer buffer) { return reinterpret_cast<cl_mem>(buffer); }

  const Api& api_;
  cl_device_id device_;
  const char* options_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  unsigned launches_ = 0;
};

class OpenclAdapter final : public Adapter {
 public:
  OpenclAdapter(Api api, cl_platform_id platform, cl_device_id device)
      : api_(std::move(api)), platform_(platform), device_(device) {
    const bool rounds_correctly =
        (number<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    options_ =
        rounds_correctly ? "-w -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt" : "-w -cl-std=CL1.2";
    description = {"OpenCL", name(CL_DEVICE_NAME),
                   text("{}, driver {}", name(CL_DEVICE_VERSION), name(CL_DRIVER_VERSION)),
                   number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
                   name(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos};
  }

  bool can_run_kernels() const {
    const std::string version = name(CL_DEVICE_VERSION);
    return number<cl_bool>(CL_DEVICE_AVAILABLE) != 0 && number<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != 0 &&
           number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE) >= group_size &&
           !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1");
  }
  bool is_processor() const { return (number<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

  std::unique_ptr<Session> open() const override {
    const SignalKeeper keeper = keep_signals();
    return std::make_unique<OpenclSession>(api_, platform_, device_, options_);
  }

 private:
  template <class T>
  T number(cl_device_info what) const {
    T value{};
    api_.clGetDeviceInfo(device_, what, sizeof value, &value, nullptr);
    return value;
  }
  std::string name(cl_device_info what) const {
    return text_from([&](size_t size, void* to, size_t* needed) {
      return api_.clGetDeviceInfo(device_, what, size, to, needed);
    });
  }

  Api api_;
  cl_platform_id platform_;
  cl_device_id device_;
  const char* options_;
};

}  // namespace

Adapters find_opencl_devices(bool processors_too) {
  const SignalKeeper keeper = keep_signals();
  const Api api;
  std::array<cl_platform_id, 16> platforms{};
  cl_uint platform_count = 0;
  api.clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count);
  require(platform_count > 0, "no platform is installed. Install your GPU's OpenCL driver");
  Adapters gpus;
  Adapters processors;
  for (cl_platform_id platform :
       std::span(platforms).first(std::min<size_t>(platform_count, platforms.size()))) {
    std::array<cl_device_id, 16> devices{};
    cl_uint count = 0;
    if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count) !=
        CL_SUCCESS)
      continue;
    for (cl_device_id device : std::span(devices).first(std::min<size_t>(count, devices.size()))) {
      auto adapter = std::make_unique<OpenclAdapter>(api, platform, device);
      Adapters& list = adapter->is_processor() ? processors : gpus;
      if (adapter->can_run_kernels()) list.push_back(std::move(adapter));
    }
  }
  if (!gpus.empty()) return gpus;
  require(!processors.empty(), "no device has OpenCL 1.2, a compiler, and groups of {} threads",
          int{group_size});
  require(processors_too, "its only devices are processors, which count as GPUs only with EBB_GPU=opencl");
  return processors;
}

}  // namespace ebb::gpu
