// Compiles only if src/gpu/cuda/api.h agrees with NVIDIA's own headers, which scripts/test-gpu.sh supplies.
#ifdef EBB_HAS_NVIDIA_HEADERS

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>
#include <nvrtc.h>

#include <type_traits>

#include "gpu/cuda/api.h"

namespace ebb::gpu::cuda {
namespace {

// We say int for an enumeration, and Handle for a pointer to a structure that is not defined.
template <class Theirs>
struct Spelling {
  using Type = std::conditional_t<std::is_enum_v<Theirs> && sizeof(Theirs) == sizeof(int), int, Theirs>;
};
template <class Theirs>
struct Spelling<Theirs*> {
  using Type = Theirs*;
};
template <class Theirs>
  requires(std::is_class_v<Theirs> && !requires { sizeof(Theirs); })
struct Spelling<Theirs*> {
  using Type = Handle;
};
template <class Theirs>
struct Spelling<Theirs**> {
  using Type = typename Spelling<Theirs*>::Type*;
};
template <class Theirs>
  requires requires { Theirs::mathType; }
struct Spelling<Theirs*> {
  static_assert(sizeof(Theirs) == sizeof(Performance) &&
                offsetof(Theirs, algo) == offsetof(Performance, algorithm) &&
                offsetof(Theirs, status) == offsetof(Performance, status) &&
                offsetof(Theirs, determinism) == offsetof(Performance, determinism) &&
                offsetof(Theirs, mathType) == offsetof(Performance, math_type));
  using Type = Performance*;
};

template <class Result, class... Parameters>
auto respelled(Result (*)(Parameters...)) ->
    typename Spelling<Result>::Type (*)(typename Spelling<Parameters>::Type...);

#define EBB_ROW(Result, name, ...) \
  static_assert(std::is_same_v<decltype(respelled(&::name)), Result (*)(__VA_ARGS__)>);
EBB_DRIVER_FUNCTIONS(EBB_ROW)
EBB_NVRTC_FUNCTIONS(EBB_ROW)
EBB_CUBLAS_FUNCTIONS(EBB_ROW)
EBB_CUDNN_FUNCTIONS(EBB_ROW)
#undef EBB_ROW

#define EBB_ROW(name, theirs, value) static_assert(name == static_cast<int>(theirs));
EBB_CUDA_CONSTANTS(EBB_ROW)

}  // namespace
}  // namespace ebb::gpu::cuda

#endif
