package org.ebbnet;

/** The native library's memory. JMX shows the same as {@code org.ebbnet:type=Memory}. */
public final class Memory {
  private Memory() {}

  /** What the library holds now. */
  public static MemoryStatistics statistics() {
    return new MemoryStatistics(Native.statistics());
  }

  /** Makes a call fail that would take the tensors past this size. Zero removes the limit. */
  public static void setLimit(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("the limit is negative: " + bytes);
    }
    Native.setLimit(bytes);
    Pressure.limitChanged();
  }

  /** Frees the resources that are unreachable, and the pages that are kept for reuse. */
  public static void reclaim() {
    Pressure.collect();
    Native.emptyCache();
  }

  /** How many collections native memory has prompted. */
  public static long promptedCollections() {
    return Pressure.collections();
  }

  /** How many resources have been freed because they were unreachable, rather than closed. */
  public static long forgottenResources() {
    return Leaks.forgotten();
  }

  /**
   * Records where each resource is made from now on, as {@code -Debbnet.trackLeaks=true} does. One
   * that is never closed is then logged to {@code org.ebbnet}, once for each place.
   */
  public static void trackLeaks(boolean on) {
    Leaks.setTracking(on);
  }

  /**
   * Lists the open resources by where they were made, most first. It is empty if there are none.
   */
  public static String describeOpenResources() {
    return Leaks.describeOpen();
  }
}
