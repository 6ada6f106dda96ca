package org.ebbnet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NDArrayTest extends NativeTest {
  @Test
  void holdsEachJavaType() {
    Shape two = Shape.of(2);
    assertArrayEquals(
        new double[] {0.1, 1e300}, NDArray.of(new double[] {0.1, 1e300}, two).toDoubleArray());
    assertArrayEquals(
        new long[] {-1, Long.MAX_VALUE},
        NDArray.of(new long[] {-1, Long.MAX_VALUE}, two).toLongArray());
    assertArrayEquals(new int[] {0, 255}, NDArray.of(new byte[] {0, -1}, two).toIntArray());
    NDArray half = NDArray.zeros(two, DType.FLOAT16, Device.cpu()).copyFrom(new float[] {1.5f, -2});
    assertEquals(DType.FLOAT16, half.dtype());
    assertArrayEquals(new float[] {1.5f, -2}, half.toFloatArray());
  }

  @Test
  void viewsWriteThroughAndCopiesDoNot() {
    NDArray matrix = vector(1, 2, 3, 4, 5, 6).reshape(Shape.of(3, -1));
    NDArray copy = matrix.copy();
    matrix.at(0).fill(7);
    matrix.slice(2, 3).fill(Double.NEGATIVE_INFINITY);
    float low = Float.NEGATIVE_INFINITY;
    assertArrayEquals(new float[] {7, 7, 3, 4, low, low}, matrix.toFloatArray());
    assertArrayEquals(new float[] {1, 2, 3, 4, 5, 6}, copy.toFloatArray());
  }

  @Test
  void appliesOperators() {
    NDArray x = vector(1, 2, 3);
    assertArrayEquals(new float[] {1, 3, 6}, x.multiply(x).add(x).divide(2).toFloatArray());
    assertArrayEquals(
        new float[] {1, 2, 3, 0}, x.apply("concat", Map.of("dim", 0), vector(0)).toFloatArray());
    assertEquals(Shape.of(2, 6), x.apply("tile", Map.of("reps", new int[] {2, 2})).shape());
    assertEquals(
        3,
        Operator.named("split")
            .invoke(List.of(x), Map.of("axis", 0, "num_outputs", 3))
            .get(2)
            .item());
  }

  @Test
  void aWrappedBufferIsTheArraysOwnMemory() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(12).order(ByteOrder.nativeOrder());
    NDArray array = NDArray.wrap(buffer.position(4), Shape.of(2), DType.FLOAT32);
    assertEquals(0, Memory.statistics().getTensorBytes());
    buffer.putFloat(8, 5);
    assertArrayEquals(new float[] {0, 5}, array.toFloatArray());
    array.copyFrom(array.add(1));
    assertEquals(
        List.of(0f, 1f, 6f), List.of(buffer.getFloat(0), buffer.getFloat(4), buffer.getFloat(8)));
  }

  @Test
  void aWrappedBufferLivesAsLongAsItsArray() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder());
    WeakReference<ByteBuffer> watched = new WeakReference<>(buffer);
    NDArray array = NDArray.wrap(buffer, Shape.of(1), DType.INT32);
    buffer = null;
    System.gc();
    assertNotNull(watched.get());
    array.close();
    System.gc();
    assertNull(watched.get());
  }

  @Test
  void copiesThroughEveryKindOfBuffer() {
    for (ByteBuffer whole : List.of(ByteBuffer.allocate(20), ByteBuffer.allocateDirect(20))) {
      ByteBuffer buffer = whole.position(4).slice().order(ByteOrder.nativeOrder()).position(4);
      vector(1, 2).copyTo(buffer);
      assertEquals(12, buffer.position());
      ByteBuffer readOnly = buffer.asReadOnlyBuffer().order(ByteOrder.nativeOrder());
      for (ByteBuffer source : List.of(buffer, readOnly)) {
        assertArrayEquals(
            new float[] {1, 2}, vector(0, 0).copyFrom(source.position(4)).toFloatArray());
      }
      assertThrows(ReadOnlyBufferException.class, () -> vector(1).copyTo(readOnly));
    }
  }

  @Test
  void refusesBuffersThatDoNotFit() {
    ByteBuffer small = ByteBuffer.allocateDirect(7).order(ByteOrder.nativeOrder());
    assertThrows(IllegalArgumentException.class, () -> vector(1, 2).copyTo(small));
    assertThrows(
        IllegalArgumentException.class, () -> NDArray.wrap(small, Shape.of(2), DType.INT32));
    assertThrows(EbbnetException.class, () -> NDArray.wrap(small, Shape.of(-1), DType.INT32));
    assertThrows(
        EbbnetException.class, () -> NDArray.wrap(small.position(1), Shape.of(1), DType.INT32));
    Exception order =
        assertThrows(
            IllegalArgumentException.class, () -> vector(1).copyFrom(ByteBuffer.allocate(4)));
    assertTrue(order.getMessage().contains("nativeOrder"));
    assertThrows(IllegalArgumentException.class, () -> NDArray.of(new float[3], Shape.of(2)));
  }

  @Test
  void errorsHaveTheirKindAndCause() {
    EbbnetException unknown = assertThrows(EbbnetException.class, () -> Operator.named("größer"));
    assertTrue(unknown.getMessage().contains("größer"), unknown.getMessage());
    assertThrows(EbbnetException.class, () -> vector(1, 2).add(vector(1, 2, 3)));
    assertThrows(IllegalArgumentException.class, () -> Operator.named("relu\0"));
    Memory.setLimit(8 << 20);
    try {
      EbbnetException full =
          assertThrows(
              EbbnetException.class, () -> NDArray.of(new float[4 << 20], Shape.of(4 << 20)));
      assertEquals(EbbnetException.Kind.OUT_OF_MEMORY, full.kind());
    } finally {
      Memory.setLimit(0);
    }
  }

  @Test
  void filesKeepNamesInAnyScript(@TempDir Path folder) {
    String name = "重み \uD83D\uDE00";
    ArrayFile.save(folder.resolve("a.params"), Map.of(name, vector(1, 2)));
    assertArrayEquals(
        new float[] {1, 2},
        ArrayFile.load(folder.resolve("a.params")).toMap().get(name).toFloatArray());
    assertEquals(4, NDArray.deserialize(vector(4).serialize()).item());
  }

  @Test
  void aCallMayTakeThousandsOfArrays() {
    NDArray sum =
        Operator.named("add_n").invoke(Collections.nCopies(3000, vector(1)), Map.of()).get(0);
    assertEquals(3000, sum.item());
  }

  @Test
  void sparseArraysKeepTheirParts() {
    NDArray matrix = Sparse.ofCsr(vector(5, 6), vector(2, 0), vector(0, 1, 2), Shape.of(2, 3));
    assertArrayEquals(new float[] {0, 0, 5, 6, 0, 0}, matrix.toFloatArray());
    assertArrayEquals(new long[] {0, 1, 2}, Sparse.rowStarts(matrix).toLongArray());
    NDArray rows = vector(0, 3, 0).reshape(Shape.of(3, 1)).to(StorageType.ROW_SPARSE);
    assertArrayEquals(new long[] {1}, Sparse.indices(rows).toLongArray());
    assertEquals(3, Sparse.values(rows).item());
  }
}
