package org.ebbnet;

/** Settings of the library as a whole. */
public final class Ebbnet {
  private Ebbnet() {}

  /** Restarts the random numbers of every device. */
  public static void seed(int seed) {
    Native.seed(seed);
  }

  /** Restarts the random numbers of one device. */
  public static void seed(int seed, Device device) {
    Native.seedDevice(seed, device.type(), device.id());
  }

  /** The number of GPUs that the library can use. */
  public static int gpuCount() {
    return Native.gpuCount();
  }

  /** Waits for all work, and throws the first error of a kernel that nobody has seen. */
  public static void waitForAll() {
    Native.waitForAll();
  }

  /** Whether a rank or an extent of 0 is real on this thread, as in NumPy, rather than unknown. */
  public static boolean hasNumpyShapes() {
    return Native.numpyShapes();
  }

  /** Sets that for this platform thread, and returns what it was. */
  public static boolean setNumpyShapes(boolean on) {
    return Native.setNumpyShapes(on);
  }
}
