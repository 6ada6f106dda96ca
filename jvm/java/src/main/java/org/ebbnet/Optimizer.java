package org.ebbnet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Changes weights by their gradients. It holds a state for each weight's name until it is closed.
 */
public final class Optimizer extends Resource {
  private static final double ADAM_BETA1 = 0.9;
  private static final double ADAM_BETA2 = 0.999;

  private final Operator operator;
  private final Map<String, Object> settings = new HashMap<>();
  private final int stateCount;
  private final Map<String, State> states = new HashMap<>();
  private double learningRate;

  private Optimizer(String operator, int stateCount, double learningRate, Map<String, ?> settings) {
    this.operator = Operator.named(operator);
    this.stateCount = stateCount;
    this.learningRate = learningRate;
    this.settings.putAll(settings);
  }

  /** Stochastic gradient descent. The momentum may be 0. */
  public static Optimizer sgd(double learningRate, double momentum) {
    return momentum == 0
        ? new Optimizer("sgd_update", 0, learningRate, Map.of())
        : new Optimizer("sgd_mom_update", 1, learningRate, Map.of("momentum", momentum));
  }

  /** Adam, with decay rates of 0.9 and 0.999. */
  public static Optimizer adam(double learningRate) {
    return new Optimizer(
        "adam_update", 2, learningRate, Map.of("beta1", ADAM_BETA1, "beta2", ADAM_BETA2));
  }

  /** Sets the rate for the updates from now on. */
  public synchronized Optimizer learningRate(double rate) {
    learningRate = rate;
    return this;
  }

  /** Adds this multiple of each weight to its gradient. */
  public synchronized Optimizer weightDecay(double decay) {
    settings.put("wd", decay);
    return this;
  }

  /** Limits each element of a scaled gradient to this magnitude. */
  public synchronized Optimizer clipGradient(double limit) {
    settings.put("clip_gradient", limit);
    return this;
  }

  /** Takes one step, after scaling the gradient. */
  public synchronized void update(String name, NDArray weight, NDArray gradient, double scale) {
    requireOpen();
    State state =
        states.computeIfAbsent(name, unused -> capture(() -> new State(weight, stateCount)));
    state.steps++;
    double rate = learningRate;
    if (settings.containsKey("beta1")) {
      // The operator leaves the correction of the averages' bias to its caller.
      rate *=
          Math.sqrt(1 - Math.pow(ADAM_BETA2, state.steps))
              / (1 - Math.pow(ADAM_BETA1, state.steps));
    }
    settings.put("lr", rate);
    settings.put("rescale_grad", scale);
    List<NDArray> inputs = new ArrayList<>(List.of(weight, gradient));
    inputs.addAll(state.arrays);
    operator.invokeInto(inputs, settings, List.of(weight));
  }

  private static final class State {
    final List<NDArray> arrays = new ArrayList<>();
    long steps;

    State(NDArray weight, int count) {
      for (int i = 0; i < count; i++) {
        arrays.add(NDArray.zeros(weight.shape(), weight.dtype(), weight.device()));
      }
    }
  }
}
