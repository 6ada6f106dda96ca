package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModuleTest extends NativeTest {
  private static final String LABEL = "softmax_label";

  private static Module network() {
    Symbol graph =
        Symbol.variable("data")
            .apply("FullyConnected", "hidden", Map.of("num_hidden", 16))
            .apply("BatchNorm", "norm", Map.of("fix_gamma", false))
            .apply("relu", "relu", Map.of())
            .apply("FullyConnected", "classes", Map.of("num_hidden", 2))
            .apply("SoftmaxOutput", "softmax", Map.of());
    return Module.of(graph, Map.of("data", Shape.of(32, 2), LABEL, Shape.of(32)));
  }

  /** Points whose class is whether their coordinates have the same sign. */
  private static Map<String, NDArray> points(int count, long seed) {
    Random random = new Random(seed);
    float[] coordinates = new float[2 * count];
    float[] classes = new float[count];
    for (int i = 0; i < count; i++) {
      coordinates[2 * i] = (float) random.nextGaussian();
      coordinates[2 * i + 1] = (float) random.nextGaussian();
      classes[i] = coordinates[2 * i] * coordinates[2 * i + 1] > 0 ? 1 : 0;
    }
    return Map.of("data", NDArray.of(coordinates, Shape.of(count, 2)), LABEL, vector(classes));
  }

  @Test
  void trainsWithAShortLastBatchAndSavesForThePredictor(@TempDir Path folder) {
    Map<String, NDArray> unseen = points(200, 2);
    for (Optimizer optimizer : List.of(Optimizer.sgd(0.05, 0.9), Optimizer.adam(0.01))) {
      Ebbnet.seed(1);
      Module module = network().initialize(Initializer.xavier());
      module.fit(Batches.shuffled(points(500, 1), 32, new Random(1)), optimizer, 15);
      // Small steps at the end let the moving statistics catch up with the weights.
      module.fit(Batches.of(points(500, 1), 250), optimizer.learningRate(0.002), 30);
      assertEquals(1, module.score(Batches.of(unseen, 64), LABEL, Metric.accuracy()), 0.05);
      assertTrue(module.score(Batches.of(unseen, 64), LABEL, Metric.crossEntropy()) < 0.25);

      module.save(folder.resolve("net"), 15);
      Map<String, NDArray> data = Map.of("data", unseen.get("data"));
      float[] expected = module.forward(data, false).get(0).toFloatArray();
      assertArrayEquals(
          expected,
          Predictor.load(folder.resolve("net"), 15).predict(data.get("data")).get(0).toFloatArray(),
          1e-5f);
      Module restored = network().setWeights(Checkpoint.load(folder.resolve("net"), 15).weights());
      assertArrayEquals(expected, restored.forward(data, false).get(0).toFloatArray(), 1e-5f);
    }
  }

  @Test
  void stepsAreThoseOfTheTextbook() {
    NDArray weight = vector(1);
    Optimizer momentum = Optimizer.sgd(0.1, 0.5);
    momentum.update("w", weight, vector(4), 0.5);
    momentum.update("w", weight, vector(4), 0.5);
    assertEquals(1 - 0.2 - 0.3, weight.item(), 1e-6);
    Optimizer.adam(0.1).update("w", weight, vector(-30), 1);
    assertEquals(0.6, weight.item(), 1e-5);
  }

  @Test
  void aNewBatchSizeFreesWhatItReplacesAndSurvivesTheCallersScope() {
    Module module = network().initialize(Initializer.uniform(0.1));
    long settled = -1;
    for (int size : new int[] {5, 64, 1, 32, 9}) {
      try (Scope scope = Scope.open()) {
        assertEquals(
            Shape.of(size, 2),
            module.forward(Map.of("data", NDArray.ones(Shape.of(size, 2))), false).get(0).shape());
      }
      settled = settled < 0 ? handles() : settled;
      assertEquals(settled, handles());
    }
    module.close();
    assertThrows(IllegalStateException.class, () -> module.forward(points(2, 1), false));
  }

  @Test
  void mistakesAreNamedAndLoseNothing() {
    Module module = network();
    Exception unset =
        assertThrows(IllegalStateException.class, () -> module.forward(points(4, 1), false));
    assertTrue(unset.getMessage().contains("hidden_weight"));
    module.initialize(Initializer.normal(0.1));
    Exception wide =
        assertThrows(
            IllegalArgumentException.class,
            () -> module.forward(Map.of("data", NDArray.ones(Shape.of(4, 3))), false));
    assertTrue(wide.getMessage().contains("hidden_weight"));
    assertThrows(
        IllegalArgumentException.class,
        () -> module.forward(Map.of("data", NDArray.ones(Shape.of(4, 2))), true));
    assertThrows(IllegalStateException.class, () -> module.update(Optimizer.sgd(0.1, 0)));
    assertEquals(Shape.of(4, 2), module.forward(points(4, 1), true).get(0).shape());
  }

  @Test
  void readsBatchesFromAFileWithoutItsPadding(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("rows.csv"), "1,2\r\n3,4\r\n5,6");
    DataIterator rows =
        new DataIterator(
            "CSVIter", Map.of("data_csv", file, "data_shape", Shape.of(2), "batch_size", 2));
    List<String> batches = new ArrayList<>();
    Batches.of(rows, "data", LABEL)
        .forEach(batch -> batches.add(Arrays.toString(batch.get("data").toIntArray())));
    assertEquals(List.of("[1, 2, 3, 4]", "[5, 6]"), batches);
  }
}
