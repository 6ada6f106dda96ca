package org.ebbnet;

import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** Counts the resources that were never closed and, when asked to, says where they were made. */
final class Leaks {
  static final System.Logger LOG = System.getLogger("org.ebbnet");

  private static final int MOST_SITES = 1000;
  private static final int MOST_FRAMES = 16;
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();
  private static final AtomicLong FORGOTTEN = new AtomicLong();
  private static volatile boolean tracking = Boolean.getBoolean("ebbnet.trackLeaks");

  static {
    if (tracking) {
      // Logging may have shut down by then.
      Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.print(describeOpen())));
    }
  }

  private Leaks() {}

  static boolean isTracking() {
    return tracking;
  }

  static void setTracking(boolean on) {
    tracking = on;
    REPORTED.clear();
  }

  static long forgotten() {
    return FORGOTTEN.get();
  }

  static Throwable origin() {
    return tracking ? new Throwable() : null;
  }

  static void noteForgotten(Lifetime lifetime) {
    FORGOTTEN.incrementAndGet();
    if (lifetime.origin() != null && REPORTED.size() < MOST_SITES) {
      String site = site(lifetime);
      if (REPORTED.add(site)) {
        LOG.log(System.Logger.Level.WARNING, "Never closed: " + site);
      }
    }
  }

  static String describeOpen() {
    Map<String, Long> counts =
        Lifetime.open(false).stream()
            .collect(Collectors.groupingBy(Leaks::site, Collectors.counting()));
    return counts.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(entry -> "Still open: " + entry.getValue() + " x " + entry.getKey() + "\n")
        .collect(Collectors.joining());
  }

  private static String site(Lifetime lifetime) {
    String type = lifetime.type().getName();
    if (lifetime.origin() == null) {
      return type + ", made while -Debbnet.trackLeaks was off";
    }
    return Arrays.stream(lifetime.origin().getStackTrace())
        .dropWhile(frame -> !frame.getMethodName().equals("begin"))
        .skip(1)
        .dropWhile(frame -> frame.getMethodName().equals("<init>") && isBase(frame.getClassName()))
        .limit(MOST_FRAMES)
        .map(frame -> "\n\tat " + frame)
        .collect(Collectors.joining("", type + ", made", ""));
  }

  private static boolean isBase(String className) {
    return className.equals(Resource.class.getName())
        || className.equals(NativeObject.class.getName());
  }
}
