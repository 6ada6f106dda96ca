package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.junit.jupiter.api.Test;

class LifetimeTest extends NativeTest {
  @Test
  void useAfterCloseThrowsAndASecondCloseDoesNothing() {
    NDArray array = vector(1);
    NDArray other = vector(2);
    Predictor predictor = loadDemo();
    Symbol symbol = Symbol.variable("x");
    for (Resource resource : List.of(array, predictor, symbol, array, predictor, symbol)) {
      resource.close();
    }
    assertThrows(IllegalStateException.class, array::toFloatArray);
    assertThrows(IllegalStateException.class, () -> other.add(array));
    assertThrows(IllegalStateException.class, () -> predictor.predict(other));
    assertThrows(IllegalStateException.class, symbol::arguments);
    assertEquals(2, other.item());
  }

  @Test
  void aScopeFreesAllThatItDoesNotKeep() {
    NDArray kept;
    NDArray detached;
    try (Scope outer = Scope.open()) {
      try (Scope inner = Scope.open()) {
        kept = inner.keep(vector(1).add(1).add(1));
        detached = Scope.outside(() -> vector(9));
      }
      assertEquals(2, handles());
      assertEquals(3, kept.item());
    }
    assertTrue(kept.isClosed());
    assertEquals(9, detached.item());
    detached.close();
  }

  @Test
  void closingAnOuterScopeEndsThoseInsideIt() {
    Scope outer = Scope.open();
    Scope.open();
    NDArray inside = vector(1);
    outer.close();
    assertTrue(inside.isClosed());
    assertFalse(vector(2).isClosed());
  }

  @Test
  void whatAForgottenOwnerHeldStaysUsable() {
    NDArray output =
        Scope.outside(
            () ->
                Executor.builder(
                        Symbol.variable("x").apply("relu", "y", Map.of()), List.of(vector(1)))
                    .bind()
                    .arguments()
                    .get(0));
    Memory.reclaim();
    assertEquals(1, output.item());
    output.close();
    awaitNoHandles();
  }

  @Test
  void aCloseThatRacesACallIsSafe() throws Exception {
    float[] pixels = sneakers(4);
    for (int round = 0; round < 40; round++) {
      Predictor predictor = loadDemo();
      NDArray input = NDArray.of(pixels, pictures(4));
      Resource victim = round % 2 == 0 ? predictor : input;
      CyclicBarrier running = new CyclicBarrier(4);
      Callable<Object> call =
          () -> {
            running.await();
            return assertThrows(
                IllegalStateException.class,
                () -> {
                  while (true) {
                    try (Scope scope = Scope.open()) {
                      assertArrayEquals(pixels, input.toFloatArray());
                      assertSneakers(4, predictor.predict(input).get(0).toFloatArray());
                    }
                  }
                });
          };
      Callable<Object> close =
          () -> {
            running.await();
            Thread.sleep(2);
            victim.close();
            return null;
          };
      together(List.of(call, call, close, close));
    }
  }

  @Test
  void codeThatNeverClosesStaysBounded() throws Exception {
    long before = Memory.forgottenResources();
    Callable<Object> forget =
        () -> {
          float[] elements = new float[1 << 18];
          for (int i = 0; i < 500; i++) {
            NDArray.of(elements, Shape.of(elements.length));
            assertTrue(Memory.statistics().getTensorBytes() < 256 << 20);
          }
          return null;
        };
    together(List.of(forget, forget, forget));
    assertTrue(Memory.forgottenResources() > before + 1000);
    Memory.reclaim();
    awaitNoHandles();
  }

  @Test
  void codeThatClosesIsNotCollectedAgainAndAgain() {
    long before = Memory.promptedCollections();
    float[] elements = new float[20 << 20];
    for (int i = 0; i < 10; i++) {
      try (NDArray large = NDArray.of(elements, Shape.of(elements.length))) {
        large.slice(0, 1).close();
      }
    }
    assertTrue(Memory.promptedCollections() <= before + 1);
  }

  @Test
  void theCleanerFreesWithoutAnotherCall() {
    Scope.outside(() -> vector(1));
    assertEquals(1, handles());
    System.gc();
    awaitNoHandles();
  }

  @Test
  void jmxShowsTheMemoryAndWhereItWasMade() throws Exception {
    Memory.trackLeaks(true);
    try {
      NDArray kept = NDArray.of(new float[1 << 20], Shape.of(1 << 20));
      MBeanServer server = ManagementFactory.getPlatformMBeanServer();
      ObjectName name = new ObjectName("org.ebbnet:type=Memory");
      assertTrue((Long) server.getAttribute(name, "NativeBytes") >= 4 << 20);
      assertEquals(
          1L, ((CompositeData) server.getAttribute(name, "Statistics")).get("liveHandles"));
      String open = (String) server.invoke(name, "describeOpenResources", null, null);
      assertTrue(open.contains("1 x org.ebbnet.NDArray"), open);
      assertTrue(open.contains("jmxShowsTheMemoryAndWhereItWasMade"), open);
      kept.close();
    } finally {
      Memory.trackLeaks(false);
    }
  }

  /** The cleaner's thread may still be freeing what it took first. */
  private static void awaitNoHandles() {
    while (Memory.statistics().getTensorBytes() > 0 || handles() > 0) {
      assertFalse(Thread.interrupted(), "the handles were never freed");
      Thread.yield();
    }
  }
}
