"""Creates and frees a predictor 100 times on an NVIDIA card, and checks through NVML that it is given back.

Inside a container NVML may not know this process's number, so the card's own use is compared too.
Nothing else should be using the card meanwhile.
"""

import ctypes
import sys

import cycles

# What the card's count of used bytes may drift by.
DRIFT = 8 << 20


def main():
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
    device = ctypes.c_void_p()
    assert nvml.nvmlInit_v2() == 0
    assert nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device)) == 0

    def measure():
        total_free_used, processes = (ctypes.c_ulonglong * 3)(), ctypes.c_uint(0)
        assert nvml.nvmlDeviceGetMemoryInfo(device, total_free_used) == 0
        nvml.nvmlDeviceGetComputeRunningProcesses_v3(device, ctypes.byref(processes), None)
        return total_free_used[2], processes.value

    start, others = measure()
    most_held = most_left = 0
    for number in range(100):
        handle = cycles.create()
        cycles.classify(handle)
        most_held = max(most_held, measure()[0] - start)
        cycles.free(handle)
        used, processes = measure()
        most_left = max(most_left, used - start)
        if used - start > DRIFT or processes > others:
            sys.exit(
                f"cycle {number} left {used - start} bytes, and {processes - others} processes on the card"
            )
    print(f"100 cycles: at most {most_held >> 20} MiB while loaded, and {most_left >> 20} MiB after a free")
    assert most_held > DRIFT, "the predictor was not on the card that NVML calls 0"


if __name__ == "__main__":
    main()
