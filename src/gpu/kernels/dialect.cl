// What OpenCL C and CUDA spell differently. Before this, the host defines OPERANDS, which lists a buffer and an
// offset for each operand, and one of T_IS_FLOAT, T_IS_DOUBLE, T_IS_LONG and T_IS_BITS, which is the type T to
// compute in.
#ifdef __OPENCL_VERSION__

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
typedef long Long;
typedef ulong Bits;
#define KERNEL(Arguments) \
  __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void run(const struct Arguments args, OPERANDS)
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define THREAD ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define CLAIM(flag) (atomic_cmpxchg(flag, 0, 1) == 0)
#define float_of_bits(bits) as_float((unsigned)(bits))
#define bits_of_float(value) as_uint(value)
#define double_of_bits(bits) as_double(bits)

#else

#define HAS_DOUBLE
typedef long long Long;
typedef unsigned long long Bits;
#define KERNEL(Arguments) \
  extern "C" __global__ void __launch_bounds__(256) run(const struct Arguments args, OPERANDS)
#define FUNCTION static __device__ inline
#define GLOBAL
#define SHARED __shared__
#define THREAD ((int)threadIdx.x)
#define GROUP ((int)blockIdx.x)
#define BARRIER() __syncthreads()
#define CLAIM(flag) (atomicCAS(flag, 0, 1) == 0)
#define float_of_bits(bits) __uint_as_float((unsigned)(bits))
#define bits_of_float(value) __float_as_uint(value)
#define double_of_bits(bits) __longlong_as_double((Long)(bits))

#endif

#define POSITION (GROUP * group_size + THREAD)
#define OPERAND(number) (buffer##number + offset##number)

// The widest floating-point type that the device has.
#ifdef HAS_DOUBLE
typedef double Real;
#else
typedef float Real;
#endif

#if defined(T_IS_FLOAT)
typedef float Value;
#define value_of_bits(bits) float_of_bits(bits)
#elif defined(T_IS_DOUBLE)
typedef double Value;
#define value_of_bits(bits) double_of_bits(bits)
#else
#define T_IS_INTEGER
#ifdef T_IS_LONG
typedef Long Value;
#else
typedef Bits Value;
#endif
#define value_of_bits(bits) ((Value)(bits))
#endif
#define T(x) ((Value)(x))
