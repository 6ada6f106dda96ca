package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "EBB_GPU", matches = "cuda|opencl")
class GpuTest extends NativeTest {
  @Test
  void aPredictorGivesTheDeviceBack() throws IOException {
    assertTrue(Ebbnet.gpuCount() > 0);
    try (Predictor predictor =
        Predictor.builder()
            .device(Device.gpu(0))
            .load(DEMO.resolve("fashion-symbol.json"), DEMO.resolve("fashion-0003.params"))) {
      for (int count : new int[] {3, 1, 2}) {
        assertSneakers(count, predictor.predict(sneakers(count), pictures(count)));
      }
      assertTrue(Memory.statistics().getGpuBytes() > 0);
    }
    assertEquals(0, Memory.statistics().getGpuBytes());
  }

  @Test
  void anArrayGoesThereAndBack() {
    NDArray array = vector(1, 2, 3).to(Device.gpu(0));
    assertEquals(Device.gpu(0), array.device());
    assertArrayEquals(new float[] {1, 2, 3}, array.toFloatArray());
  }
}
