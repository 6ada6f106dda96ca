package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What only shows in a JVM of its own: its flags, its output and its exit. */
@Timeout(120)
class ProcessTest {
  @TempDir Path folder;

  @Test
  void forgottenArraysAreBoundedAndReportedThoughExplicitCollectionsAreOff() throws Exception {
    String output = run(Forgetful.class, "-XX:+DisableExplicitGC", "-Debbnet.trackLeaks=true");
    assertEquals(2, output.split("Never closed: org.ebbnet.NDArray").length, output);
    assertTrue(output.contains("Still open: 1 x org.ebbnet.Symbol"), output);
    assertTrue(output.contains("ProcessTest$Forgetful.main"), output);
  }

  @Test
  void exitIsCleanWhileDaemonsComputeAndLeavesNoFile() throws Exception {
    assertEquals("", run(Busy.class, "-Debbnet.tmpdir=" + folder, "-Debbnet.jmx=false"));
    try (Stream<Path> left = Files.list(folder)) {
      assertEquals(0, left.count());
    }
  }

  private static String run(Class<?> program, String... options) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output;
  }

  static final class Forgetful {
    static Symbol kept;

    public static void main(String[] arguments) {
      kept = Symbol.variable("x");
      float[] elements = new float[1 << 20];
      for (int i = 0; i < 100; i++) {
        NDArray.of(elements, Shape.of(elements.length));
      }
      assertTrue(Memory.statistics().getPeakTensorBytes() < 200 << 20);
    }
  }

  static final class Busy {
    public static void main(String[] arguments) throws Exception {
      CyclicBarrier started = new CyclicBarrier(3);
      for (int i = 0; i < 2; i++) {
        ExecutorService daemon = Executors.newSingleThreadExecutor(Busy::daemon);
        daemon.submit(
            () -> {
              compute();
              started.await();
              while (true) {
                compute();
              }
            });
      }
      started.await();
    }

    private static void compute() {
      try (Scope scope = Scope.open()) {
        NDArray matrix = NDArray.ones(Shape.of(200, 200));
        matrix.apply("dot", Map.of(), matrix).toFloatArray();
      }
    }

    private static Thread daemon(Runnable task) {
      Thread thread = new Thread(task);
      thread.setDaemon(true);
      return thread;
    }
  }
}
