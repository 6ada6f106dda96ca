import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.Deflater;

/** Subject LIBRARY SECONDS SCENARIO...: takes a step of each scenario a hundred times a second. */
public final class Subject {
  private static final List<Object> KEPT = new ArrayList<>();

  private Subject() {}

  private static native int first(int[] array, boolean release);

  private static void leakArrays() {
    first(new int[500], false);
  }

  private static void leakBuffers() {
    KEPT.add(ByteBuffer.allocateDirect(2000));
  }

  private static void fillCache() {
    KEPT.add(ByteBuffer.allocateDirect(300_000));
  }

  private static void warmUp(int step) {
    TreeMap<String, Integer> words = new TreeMap<>();
    IntStream.range(0, 30)
        .mapToObj(i -> String.format("%x-%s", i * step, i).replaceAll("[a-f]+", "_"))
        .forEach(word -> words.merge(word, 1, Integer::sum));
    first(new int[500], true);
    new Deflater().end();
  }

  private static void churn(int step) throws Exception {
    Thread thread = new Thread(() -> first(new int[500], true));
    thread.start();
    thread.join();
    if (step % 20 == 0) {
      new ProcessBuilder("true").start().waitFor();
      try (URLClassLoader loader = new URLClassLoader(new URL[0])) {
        Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (p, method, a) -> null);
      }
    }
    ByteBuffer.allocateDirect(2000);
    if (step % 50 == 0) {
      System.gc();
    }
  }

  private static void take(String scenario, int step, int steps) throws Exception {
    switch (scenario) {
      case "leakArrays" -> leakArrays();
      case "leakBuffers" -> leakBuffers();
      case "fillCache" -> {
        if (step < steps * 2 / 5) {
          fillCache();
        }
      }
      case "touchHeap" -> KEPT.add(new byte[150_000]);
      case "warmUp" -> warmUp(step);
      case "churn" -> churn(step);
      default -> throw new IllegalArgumentException(scenario);
    }
  }

  public static void main(String[] args) throws Exception {
    System.load(args[0]);
    int steps = Integer.parseInt(args[1]) * 100;
    long start = System.nanoTime();
    for (int step = 0; step < steps; step++) {
      Thread.sleep(Math.max(0, 10L * step - (System.nanoTime() - start) / 1_000_000));
      for (int i = 2; i < args.length; i++) {
        take(args[i], step, steps);
      }
    }
  }
}
