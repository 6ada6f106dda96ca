package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Runs each test in a scope, and fails one that leaves a handle behind. */
@Timeout(120)
abstract class NativeTest {
  static final Path DEMO = Path.of(System.getProperty("ebbnet.root"), "examples", "demo");
  static final int PIXELS = 28 * 28;
  static final int SNEAKER = 7;

  private Scope scope;

  @BeforeEach
  void openScope() {
    scope = Scope.open();
  }

  @AfterEach
  void leavesNothing() {
    scope.close();
    assertEquals(0, handles(), Memory::describeOpenResources);
    assertEquals(0, Memory.statistics().getTensorBytes());
  }

  static long handles() {
    return Memory.statistics().getLiveHandles();
  }

  static Predictor loadDemo() {
    return Predictor.load(DEMO.resolve("fashion"), 3);
  }

  /** That many copies of the demo's picture of a sneaker. */
  static float[] sneakers(int count) throws IOException {
    byte[] picture = Files.readAllBytes(DEMO.resolve("sneaker.raw"));
    float[] pixels = new float[count * PIXELS];
    for (int i = 0; i < pixels.length; i++) {
      pixels[i] = Byte.toUnsignedInt(picture[i % PIXELS]);
    }
    return pixels;
  }

  static Shape pictures(int count) {
    return Shape.of(count, 1, 28, 28);
  }

  static void assertSneakers(int count, float[] scores) {
    assertEquals(10 * count, scores.length);
    for (int i = 0; i < scores.length; i++) {
      assertTrue(scores[i] <= scores[i / 10 * 10 + SNEAKER]);
      assertEquals(scores[i % 10], scores[i], 1e-4);
    }
    assertTrue(scores[SNEAKER] > scores[0]);
  }

  static NDArray vector(float... elements) {
    return NDArray.of(elements, Shape.of(elements.length));
  }

  /** Runs the tasks at once, each on its own thread, and passes on what they throw. */
  static void together(List<Callable<Object>> tasks) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
    try {
      for (Future<Object> result : threads.invokeAll(tasks)) {
        result.get();
      }
    } finally {
      threads.shutdown();
    }
  }
}
