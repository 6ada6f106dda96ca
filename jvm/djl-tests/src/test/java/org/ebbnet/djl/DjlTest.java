package org.ebbnet.djl;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.djl.Model;
import ai.djl.ModelException;
import ai.djl.engine.Engine;
import ai.djl.inference.Predictor;
import ai.djl.mxnet.engine.MxSymbolBlock;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.NoopTranslator;
import ai.djl.translate.TranslateException;
import ai.djl.util.PairList;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Deep Java Library's own MXNet engine, with Ebbnet as its native library. */
class DjlTest {
  private static final Path DEMO = Path.of(System.getProperty("ebbnet.root"), "examples", "demo");
  private static final int SNEAKER = 7;

  @BeforeAll
  static void runsOfflineOnEbbnet() {
    assertTrue(Boolean.getBoolean("ai.djl.offline"));
    try (NDManager manager = NDManager.newBaseManager()) {
      long before = tensorBytes();
      manager.create(new float[1 << 20]);
      assertTrue(tensorBytes() > before, "the engine has loaded another library");
    }
  }

  @Test
  void predictsAtAnyBatchSizeAndGivesTheMemoryBack() throws Exception {
    long before = tensorBytes();
    try (Model model = demo(Map.of())) {
      float[] single = scores(model, 1);
      assertTrue(single[SNEAKER] > 0.9, "the sneaker's score is " + single[SNEAKER]);
      for (int batch : new int[] {5, 32, 2}) {
        assertArrayEquals(single, scores(model, batch), 1e-5f);
      }
    }
    assertTrue(tensorBytes() <= before, tensorBytes() + " bytes are held, up from " + before);
  }

  @Test
  void threadsShareAModelThatIsOptimizedForMkldnn() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (Model plain = demo(Map.of());
        Model optimized = demo(Map.of("MxOptimizeFor", "MKLDNN"))) {
      float[] expected = scores(plain, 3);
      Callable<float[]> request = () -> scores(optimized, 3);
      for (Future<float[]> answer : threads.invokeAll(Collections.nCopies(16, request))) {
        assertArrayEquals(expected, answer.get(), 1e-6f);
      }
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void infersTheShapesOfACheckpoint() throws Exception {
    try (Model model = demo(Map.of())) {
      Map<String, Shape> shapes =
          ((MxSymbolBlock) model.getBlock())
              .getSymbol()
              .inferShape(new PairList<>(List.of("data"), List.of(new Shape(2, 1, 28, 28))));
      assertEquals(new Shape(32, 16, 3, 3), shapes.get("conv2_weight"));
      assertEquals(new Shape(64), shapes.get("conv4_norm_moving_var"));
      assertEquals(new Shape(2, 10), shapes.get("softmax_output"));
    }
  }

  @Test
  void aBlockLearnsExclusiveOrAndIsSaved(@TempDir Path folder) throws Exception {
    Engine.getInstance().setRandomSeed(1);
    try (Model model = Model.newInstance("xor");
        Model loaded = Model.newInstance("xor")) {
      NDManager manager = model.getNDManager();
      NDArray corners = manager.create(new float[][] {{0, 0}, {0, 1}, {1, 0}, {1, 1}});
      model.setBlock(smallNetwork());
      train(model, corners, manager.create(new float[] {0, 1, 1, 0}), 60);
      model.save(folder, "xor");
      loaded.setBlock(smallNetwork());
      loaded.load(folder);
      NDArray scores = predict(loaded, corners);
      assertArrayEquals(new long[] {0, 1, 1, 0}, scores.argMax(1).toLongArray());
      assertArrayEquals(predict(model, corners).toFloatArray(), scores.toFloatArray());
    }
  }

  @Test
  void aCheckpointIsFineTunedUnderANewHead() throws Exception {
    try (Model model = demo(Map.of())) {
      MxSymbolBlock body = (MxSymbolBlock) model.getBlock();
      body.removeLastBlock();
      body.setInputNames(List.of("data"));
      model.setBlock(new SequentialBlock().add(body).add(Linear.builder().setUnits(2).build()));
      NDManager manager = model.getNDManager();
      NDArray upright = sneakers(manager, 1);
      NDArray weight = body.getParameters().get("conv1_weight").getArray();
      NDArray before = weight.duplicate();
      float loss =
          train(model, upright.concat(upright.flip(2)), manager.create(new float[] {0, 1}), 15);
      assertTrue(loss < 0.05, "the loss is " + loss);
      assertTrue(weight.sub(before).abs().max().getFloat() > 1e-3, "the first layer is unchanged");
    }
  }

  private static SequentialBlock smallNetwork() {
    return new SequentialBlock()
        .add(Linear.builder().setUnits(16).build())
        .add(BatchNorm.builder().build())
        .add(Activation.reluBlock())
        .add(Linear.builder().setUnits(2).build());
  }

  /** Updates go through the library's KVStore. Returns the last step's loss. */
  private static float train(Model model, NDArray data, NDArray labels, int steps) {
    Optimizer adam = Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.02f)).build();
    Loss crossEntropy = Loss.softmaxCrossEntropyLoss();
    float last = Float.NaN;
    try (Trainer trainer =
        model.newTrainer(new DefaultTrainingConfig(crossEntropy).optOptimizer(adam))) {
      trainer.initialize(data.getShape());
      for (int step = 0; step < steps; step++) {
        try (GradientCollector collector = trainer.newGradientCollector()) {
          NDArray loss =
              crossEntropy.evaluate(new NDList(labels), trainer.forward(new NDList(data)));
          collector.backward(loss);
          last = loss.getFloat();
        }
        trainer.step();
      }
    }
    return last;
  }

  private static Model demo(Map<String, String> options) throws IOException, ModelException {
    Model model = Model.newInstance("fashion", "MXNet");
    model.load(DEMO, "fashion", options);
    return model;
  }

  private static NDArray sneakers(NDManager manager, int count) throws IOException {
    ByteBuffer pixels = ByteBuffer.wrap(Files.readAllBytes(DEMO.resolve("sneaker.raw")));
    NDArray image = manager.create(pixels, new Shape(1, 1, 28, 28), DataType.UINT8);
    return image.toType(DataType.FLOAT32, false).tile(0, count);
  }

  /** Those of the last image in a batch of sneakers. */
  private static float[] scores(Model model, int batch) throws IOException, TranslateException {
    try (NDManager manager = model.getNDManager().newSubManager()) {
      NDArray scores = predict(model, sneakers(manager, batch));
      assertEquals(new Shape(batch, 10), scores.getShape());
      return scores.get(batch - 1).toFloatArray();
    }
  }

  private static NDArray predict(Model model, NDArray input) throws TranslateException {
    try (Predictor<NDList, NDList> predictor = model.newPredictor(new NoopTranslator())) {
      return predictor.predict(new NDList(input)).singletonOrThrow();
    }
  }

  /** The first field of EbbMemoryStatistics, once spare pages have gone back. */
  private static long tensorBytes() {
    NativeLibrary library = NativeLibrary.getInstance(System.getenv("MXNET_LIBRARY_PATH"));
    long[] field = new long[1];
    assertEquals(0, library.getFunction("MXStorageEmptyCache").invokeInt(new Object[] {1, 0}));
    Object[] arguments = {field, (long) Long.BYTES};
    assertEquals(0, library.getFunction("EbbGetMemoryStatistics").invokeInt(arguments));
    return field[0];
  }
}
