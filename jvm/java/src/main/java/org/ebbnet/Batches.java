package org.ebbnet;

import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Sources of batches for {@link Module#fit} and {@link Module#score}. A batch maps the names of
 * inputs and labels to new arrays. The last of a pass may be smaller than the others.
 */
public final class Batches {
  private Batches() {}

  /** The rows of these arrays, in order. */
  public static Iterable<Map<String, NDArray>> of(Map<String, NDArray> arrays, int size) {
    long rows = rowCount(arrays, size);
    return () -> {
      long[] begin = {-size};
      return iterator(
          () -> (begin[0] += size) < rows,
          () -> mapValues(arrays, array -> array.slice(begin[0], Math.min(rows, begin[0] + size))));
    };
  }

  /** The rows of these arrays, in a new order on each pass. */
  public static Iterable<Map<String, NDArray>> shuffled(
      Map<String, NDArray> arrays, int size, Random random) {
    int rows = Math.toIntExact(rowCount(arrays, size));
    return () -> {
      long[] order = new long[rows];
      for (int i = 0; i < rows; i++) {
        int other = random.nextInt(i + 1);
        order[i] = order[other];
        order[other] = i;
      }
      long[] begin = {-size};
      return iterator(
          () -> (begin[0] += size) < rows,
          () -> {
            long[] chosen =
                Arrays.copyOfRange(order, (int) begin[0], (int) Math.min(rows, begin[0] + size));
            try (NDArray indices = NDArray.of(chosen, Shape.of(chosen.length))) {
              return mapValues(arrays, array -> array.apply("take", Map.of(), indices));
            }
          });
    };
  }

  /** What a reader of files gives, without the examples that only fill a batch up. */
  public static Iterable<Map<String, NDArray>> of(
      DataIterator source, String dataName, String labelName) {
    return () -> {
      source.reset();
      return iterator(
          source::advance,
          () -> {
            try (NDArray data = source.data();
                NDArray label = source.label()) {
              long rows = data.shape().get(0) - source.padding();
              return Map.of(dataName, data.slice(0, rows), labelName, label.slice(0, rows));
            }
          });
    };
  }

  private static long rowCount(Map<String, NDArray> arrays, int size) {
    if (size <= 0) {
      throw new IllegalArgumentException("the batch size must be positive, but is " + size);
    }
    long[] counts =
        arrays.values().stream().mapToLong(array -> array.shape().get(0)).distinct().toArray();
    if (counts.length != 1) {
      throw new IllegalArgumentException("the arrays must have one number of rows: " + arrays);
    }
    return counts[0];
  }

  private static Map<String, NDArray> mapValues(
      Map<String, NDArray> arrays, UnaryOperator<NDArray> change) {
    Map<String, NDArray> changed = new LinkedHashMap<>();
    arrays.forEach((name, array) -> changed.put(name, change.apply(array)));
    return changed;
  }

  private static <T> Iterator<T> iterator(BooleanSupplier advance, Supplier<T> current) {
    return new Iterator<>() {
      private Boolean ahead;

      @Override
      public boolean hasNext() {
        if (ahead == null) {
          ahead = advance.getAsBoolean();
        }
        return ahead;
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        ahead = null;
        return current.get();
      }
    };
  }
}
