package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class PredictorTest extends NativeTest {
  @Test
  void takesANewShapeOnEveryCall() throws IOException {
    Predictor predictor = loadDemo();
    assertEquals(List.of("data"), predictor.inputNames());
    for (int count : new int[] {32, 1, 7, 33, 1}) {
      assertSneakers(count, predictor.predict(sneakers(count), pictures(count)));
    }
    assertEquals(1, handles());
  }

  @Test
  void readsADirectBufferOfAnotherType() throws IOException {
    ByteBuffer buffer =
        ByteBuffer.allocateDirect(PIXELS).put(Files.readAllBytes(DEMO.resolve("sneaker.raw")));
    NDArray bytes = NDArray.wrap(buffer.flip(), pictures(1), DType.UINT8);
    Predictor predictor = loadDemo();
    assertSneakers(
        1,
        predictor
            .predict(Map.of("data", bytes))
            .get(predictor.outputNames().get(0))
            .toFloatArray());
  }

  @Test
  void outputsOutliveLaterCallsAndThePredictor() throws IOException {
    Predictor predictor = loadDemo();
    NDArray first = predictor.predict(NDArray.of(sneakers(2), pictures(2))).get(0);
    predictor.predict(NDArray.zeros(pictures(2)));
    predictor.close();
    assertSneakers(2, first.toFloatArray());
  }

  @Test
  void loadsFromMemoryWithAnInnerOutput() throws IOException {
    byte[] graph = Files.readAllBytes(DEMO.resolve("fashion-symbol.json"));
    byte[] weights = Files.readAllBytes(DEMO.resolve("fashion-0003.params"));
    Predictor inner = Predictor.builder().outputs("conv1").load(graph, weights);
    assertEquals(
        Shape.of(2, 16, 9, 11), inner.predict(NDArray.ones(Shape.of(2, 1, 9, 11))).get(0).shape());
  }

  @Test
  void aBadCallNamesItsCauseAndDoesNoHarm() throws IOException {
    Predictor predictor = loadDemo();
    Exception channels =
        assertThrows(
            EbbnetException.class, () -> predictor.predict(NDArray.ones(Shape.of(1, 3, 28, 28))));
    assertTrue(channels.getMessage().contains("conv1"), channels.getMessage());
    NDArray picture = NDArray.ones(pictures(1));
    Exception name =
        assertThrows(
            EbbnetException.class,
            () -> predictor.predict(Map.of("data", picture, "dta", picture)));
    assertTrue(name.getMessage().contains("'dta'"), name.getMessage());
    Exception file =
        assertThrows(UncheckedIOException.class, () -> Predictor.load(DEMO.resolve("fashion"), 4));
    assertTrue(file.getMessage().contains("fashion-0004.params"), file.getMessage());
    assertSneakers(1, predictor.predict(sneakers(1), pictures(1)));
  }

  @Test
  void threadsThatHaveEndedLeaveNothing() throws Exception {
    Predictor predictor = loadDemo();
    float[] pixels = sneakers(1);
    Callable<Object> once =
        () -> {
          assertSneakers(1, predictor.predict(pixels, pictures(1)));
          return null;
        };
    together(List.of(once));
    long early = Memory.statistics().getMetadataBytes();
    for (int i = 0; i < 1000; i++) {
      together(List.of(once));
    }
    assertTrue(Memory.statistics().getMetadataBytes() <= early + (256 << 10));
  }

  @Test
  void reloadsWhileEightThreadsServe() throws Exception {
    AtomicReference<Predictor> current = new AtomicReference<>(loadDemo());
    AtomicBoolean done = new AtomicBoolean();
    List<Callable<Object>> tasks = new ArrayList<>();
    for (int thread = 1; thread <= 8; thread++) {
      int count = thread;
      float[] pixels = sneakers(count);
      tasks.add(
          () -> {
            while (!done.get()) {
              Predictor predictor = current.get();
              try {
                assertSneakers(count, predictor.predict(pixels, pictures(count)));
              } catch (IllegalStateException replaced) {
                assertNotSame(predictor, current.get());
              }
            }
            return null;
          });
    }
    tasks.add(
        () -> {
          try {
            for (int i = 0; i < 50; i++) {
              current.getAndSet(loadDemo()).close();
            }
          } finally {
            done.set(true);
          }
          return null;
        });
    together(tasks);
    current.get().close();
  }
}
