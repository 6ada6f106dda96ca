package org.ebbnet;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Prompts a collection when native memory has grown, which the collector cannot see for itself. The
 * threshold follows what survived the last one, so a program that closes everything is collected
 * only while its peak is still rising.
 */
final class Pressure {
  /** The least growth that prompts a collection. Zero turns them off. */
  private static final long FLOOR = Long.getLong("ebbnet.collectAfterMiB", 64) << 20;

  private static final int ATTEMPTS = 8;

  /** It has lived through the last collection, so only one of the whole heap finds it dead. */
  private static Object witness = new Object();

  private static volatile long threshold = FLOOR == 0 ? Long.MAX_VALUE : FLOOR;
  private static volatile long collections;

  private Pressure() {}

  /** Threads past the threshold wait here, so none can allocate faster than memory is freed. */
  static void check() {
    if (Native.bytesInUse() > threshold) {
      synchronized (Pressure.class) {
        if (Native.bytesInUse() > threshold) {
          collect();
        }
      }
    }
  }

  static long collections() {
    return collections;
  }

  static synchronized void collect() {
    WeakReference<Object> watched = new WeakReference<>(witness);
    witness = new Object();
    System.gc();
    // The JVM drops a request while another library has an array pinned.
    for (int attempt = 0; attempt < ATTEMPTS && watched.get() != null; attempt++) {
      LockSupport.parkNanos(attempt * 1_000_000L);
      collectByCommand();
    }
    Lifetime.endUnreachable();
    collections++;
    retune(Native.bytesInUse());
  }

  /** Makes room under a new limit, which may lie below the threshold. */
  static synchronized void limitChanged() {
    threshold = Math.min(threshold, underLimit(Native.bytesInUse(), Long.MAX_VALUE));
  }

  private static void retune(long surviving) {
    // A collection costs in proportion to the live heap, so a large one earns a longer pause.
    Runtime runtime = Runtime.getRuntime();
    long heap = runtime.totalMemory() - runtime.freeMemory();
    long growth = Math.max(FLOOR, Math.max(surviving / 2, heap / 4));
    threshold = underLimit(surviving, surviving + growth);
  }

  private static long underLimit(long inUse, long wanted) {
    long limit = Memory.statistics().getLimitBytes();
    if (FLOOR == 0) {
      return Long.MAX_VALUE;
    }
    return limit == 0 ? wanted : Math.min(wanted, inUse + Math.max(limit - inUse, limit / 8) / 2);
  }

  /** HotSpot obeys this under -XX:+DisableExplicitGC too. */
  private static void collectByCommand() {
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcRun", null, null);
    } catch (JMException | LinkageError | SecurityException unavailable) {
      Leaks.LOG.log(System.Logger.Level.DEBUG, "cannot prompt a collection", unavailable);
    }
  }
}
