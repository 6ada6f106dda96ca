package org.ebbnet;

import java.util.List;
import java.util.Map;

/** Gives a weight its first values. */
public interface Initializer {
  /** Writes to the array. */
  void initialize(String name, NDArray weight);

  /** Draws from the range between {@code -scale} and {@code scale}. */
  static Initializer uniform(double scale) {
    return (name, weight) -> draw("_random_uniform", weight, "low", -scale, "high", scale);
  }

  /** Draws from a normal distribution around zero. */
  static Initializer normal(double deviation) {
    return (name, weight) -> draw("_random_normal", weight, "loc", 0, "scale", deviation);
  }

  /** Draws from a range that keeps the variance of values and gradients steady across layers. */
  static Initializer xavier() {
    return (name, weight) -> {
      Shape shape = weight.shape();
      double fanIn = (double) shape.size() / shape.get(0);
      double fanOut = shape.rank() > 1 ? (double) shape.size() / shape.get(1) : shape.size();
      uniform(Math.sqrt(6 / (fanIn + fanOut))).initialize(name, weight);
    };
  }

  private static void draw(
      String operator,
      NDArray weight,
      String firstKey,
      double first,
      String secondKey,
      double second) {
    Map<String, Object> parameters =
        Map.of(
            firstKey,
            first,
            secondKey,
            second,
            "shape",
            weight.shape(),
            "dtype",
            weight.dtype(),
            "ctx",
            weight.device());
    Operator.named(operator).invokeInto(List.of(), parameters, List.of(weight));
  }
}
