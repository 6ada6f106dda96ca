package org.ebbnet;

import java.util.Map;

/** Scores a batch. It runs in a scope, so it need not close what it makes. */
public interface Metric {
  /** The mean score of the batch's examples. */
  double mean(NDArray label, NDArray output);

  /** The share of examples whose largest output, along axis 1, is at their label. */
  static Metric accuracy() {
    return (label, output) -> {
      NDArray chosen = output.apply("argmax", Map.of("axis", 1)).to(DType.FLOAT64);
      return average(
          chosen.apply("_equal", Map.of(), label.to(DType.FLOAT64).reshape(chosen.shape())));
    };
  }

  /** The negative logarithm of the probability that the output gives to the label. */
  static Metric crossEntropy() {
    return (label, output) -> {
      NDArray probability = output.apply("pick", Map.of("axis", 1), label).to(DType.FLOAT64);
      return -average(probability.add(1e-12).apply("log", Map.of()));
    };
  }

  /** The squared difference between the output and the label. */
  static Metric meanSquaredError() {
    return (label, output) -> {
      NDArray error =
          output.to(DType.FLOAT64).subtract(label.to(DType.FLOAT64).reshape(output.shape()));
      return average(error.multiply(error));
    };
  }

  private static double average(NDArray array) {
    return array.apply("mean", Map.of()).item();
  }
}
