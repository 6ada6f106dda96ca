package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GraphTest extends NativeTest {
  private static Symbol layer() {
    return Symbol.variable("x")
        .apply("FullyConnected", "fc", Map.of("num_hidden", 1, "no_bias", true));
  }

  private static Executor bindLayer() {
    NDArray weight = vector(2, 3).reshape(Shape.of(1, 2));
    return Executor.builder(layer(), List.of(NDArray.ones(Shape.of(2, 2)), weight))
        .gradients(
            Arrays.asList(null, NDArray.zeros(weight.shape())),
            List.of(GradientRequest.NONE, GradientRequest.WRITE))
        .bind();
  }

  @Test
  void infersShapesAndTypes() {
    Symbol layer = Symbol.fromJson(layer().toJson());
    assertEquals(
        Shape.of(1, 5),
        layer.inferShapes(Map.of("x", Shape.of(4, 5))).variables().get("fc_weight"));
    assertEquals(List.of(DType.FLOAT64), layer.inferTypes(Map.of("x", DType.FLOAT64)).outputs());
    assertFalse(layer.inferShapes(Map.of()).isComplete());
    assertEquals("1", layer.attributes().get("num_hidden"));
    assertEquals(
        List.of("y", "fc_weight"), layer.substitute(Map.of("x", Symbol.variable("y"))).arguments());
  }

  @Test
  void aReshapedExecutorSharesTheWeightsAndOutlivesTheFirst() {
    Executor first = bindLayer();
    Executor second = first.reshape(Map.of("x", Shape.of(3, 2)), false, true);
    first.arguments().get(1).fill(4);
    first.close();
    second.arguments().get(0).fill(1);
    second.forward(true);
    assertArrayEquals(new float[] {8, 8, 8}, second.outputs().get(0).toFloatArray());
    second.backward(List.of(NDArray.ones(Shape.of(3, 1))));
    assertArrayEquals(new float[] {3, 3}, second.gradients().get(1).toFloatArray());
  }

  @Test
  void closingAnOutputDoesNotHarmItsExecutor() {
    Executor executor = bindLayer();
    executor.outputs().get(0).close();
    executor.forward(false);
    assertArrayEquals(new float[] {5, 5}, executor.outputs().get(0).toFloatArray());
  }

  @Test
  void aMonitorSeesResultsAndItsExceptionReachesTheCaller() {
    Executor executor = bindLayer();
    Map<String, float[]> seen = new HashMap<>();
    executor.monitor((name, array) -> seen.put(name, array.toFloatArray()));
    executor.forward(false);
    assertArrayEquals(new float[] {5, 5}, seen.get("fc_output"));
    executor.monitor(
        (name, array) -> {
          throw new ArithmeticException(name);
        });
    assertThrows(ArithmeticException.class, () -> executor.forward(false));
  }

  @Test
  void aStoreSumsAndUpdates() {
    KVStore store = new KVStore("local");
    store.init("w", vector(10));
    store.setUpdater((key, pushed, stored) -> stored.copyFrom(stored.subtract(pushed)));
    store.push("w", List.of(vector(1), vector(2)));
    NDArray pulled = vector(0);
    store.pull("w", List.of(pulled));
    assertEquals(7, pulled.item());
  }
}
