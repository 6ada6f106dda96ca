package org.ebbnet;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A graph with its weights, for training. A batch of a new shape reshapes it, and frees what that
 * replaces. Calls take turns; serve many threads with a {@link Predictor}.
 *
 * <p>Import this class by name, since {@code java.lang} has a {@code Module} too.
 */
public final class Module extends Resource {
  private final Symbol symbol;
  private final Set<String> inputNames;
  private final Map<String, NDArray> weights = new LinkedHashMap<>();
  private final Map<String, NDArray> gradients = new LinkedHashMap<>();
  private final Set<String> unset = new LinkedHashSet<>();
  private Executor executor;
  private KVStore store;
  private long batchSize;
  private boolean hasGradients;

  private Module(Symbol symbol, Set<String> inputNames) {
    this.symbol = own(symbol.share());
    this.inputNames = Set.copyOf(inputNames);
  }

  /**
   * Starts to make a module. The shapes are those of any one batch, labels included. The graph's
   * other variables are its weights.
   */
  public static Builder builder(Symbol symbol, Map<String, Shape> inputs) {
    return new Builder(symbol, inputs);
  }

  /** Makes a float32 module on the CPU that trains all its weights. */
  public static Module of(Symbol symbol, Map<String, Shape> inputs) {
    return builder(symbol, inputs).build();
  }

  /** The weights and the auxiliary states. They are the module's own arrays. */
  public Map<String, NDArray> weights() {
    requireOpen();
    return Collections.unmodifiableMap(weights);
  }

  /** The gradients of the weights that are trained. They are the module's own arrays. */
  public Map<String, NDArray> gradients() {
    requireOpen();
    return Collections.unmodifiableMap(gradients);
  }

  /** Copies in the weights that the graph has. Others are ignored, and some may be left out. */
  public synchronized Module setWeights(Map<String, NDArray> values) {
    Map<String, NDArray> known = new LinkedHashMap<>(values);
    known.keySet().retainAll(weights().keySet());
    known.forEach((name, value) -> requireShape(name, value.shape()));
    known.forEach((name, value) -> weights.get(name).copyFrom(value));
    unset.removeAll(known.keySet());
    return this;
  }

  /**
   * Gives values to the weights that have none. Biases, shifts and moving means start at 0, scales
   * and moving variances at 1, and the others as the initializer says.
   */
  public synchronized Module initialize(Initializer initializer) {
    requireOpen();
    for (String name : List.copyOf(unset)) {
      if (name.matches(".*(bias|beta|(moving|running)_(mean|avg))")) {
        weights.get(name).fill(0);
      } else if (name.matches(".*(gamma|(moving|running)_var)")) {
        weights.get(name).fill(1);
      } else {
        initializer.initialize(name, weights.get(name));
      }
      unset.remove(name);
    }
    return this;
  }

  /** Runs a batch forward. The outputs are new arrays of its shape, for the caller to close. */
  public synchronized List<NDArray> forward(Map<String, NDArray> batch, boolean training) {
    run(batch, training);
    return executor.outputs().stream().map(NDArray::copy).collect(Collectors.toUnmodifiableList());
  }

  /**
   * Computes the gradients of the last batch. A graph that ends in a loss needs no head gradients.
   */
  public synchronized void backward(NDArray... headGradients) {
    requireOpen();
    executor.backward(List.of(headGradients));
    hasGradients = true;
  }

  /**
   * Trains together with the other workers of a new store: takes the weights of rank 0, and from
   * now on sums all workers' gradients. The store stays the caller's to close.
   */
  public synchronized Module distribute(KVStore workers) {
    weights()
        .forEach(
            (name, weight) -> {
              workers.init(name, weight);
              workers.pull(name, List.of(weight));
            });
    store = workers;
    return this;
  }

  /** Applies the gradients, divided by the last batch's size and by the number of workers. */
  public synchronized void update(Optimizer optimizer) {
    requireOpen();
    if (!hasGradients) {
      throw new IllegalStateException("there are no gradients to apply: call backward first");
    }
    if (store != null) {
      gradients.forEach(
          (name, gradient) -> {
            store.push(name, List.of(gradient));
            store.pull(name, List.of(gradient));
          });
    }
    double scale = 1.0 / batchSize / (store == null ? 1 : store.workers());
    gradients.forEach(
        (name, gradient) -> optimizer.update(name, weights.get(name), gradient, scale));
  }

  /**
   * Trains on each batch, for some passes. What the source makes for a batch is closed after it.
   */
  public synchronized void fit(
      Iterable<Map<String, NDArray>> batches, Optimizer optimizer, int epochs) {
    for (int epoch = 0; epoch < epochs; epoch++) {
      forEach(
          batches,
          batch -> {
            run(batch, true);
            backward();
            update(optimizer);
          });
    }
  }

  /** The metric's mean over all examples, between a label and the first output. */
  public synchronized double score(
      Iterable<Map<String, NDArray>> batches, String label, Metric metric) {
    double[] sumAndCount = new double[2];
    forEach(
        batches,
        batch -> {
          if (!batch.containsKey(label)) {
            throw new IllegalArgumentException(
                "a batch has no '" + label + "', only " + batch.keySet());
          }
          run(batch, false);
          sumAndCount[0] += batchSize * metric.mean(batch.get(label), executor.outputs().get(0));
          sumAndCount[1] += batchSize;
        });
    return sumAndCount[0] / sumAndCount[1];
  }

  /** Writes a checkpoint, for {@link Predictor#load}, {@link Checkpoint#load} or MXNet. */
  public synchronized void save(Path prefix, int epoch) {
    requireWeights();
    Checkpoint.save(prefix, epoch, symbol, weights);
  }

  private static void forEach(
      Iterable<Map<String, NDArray>> batches, Consumer<Map<String, NDArray>> action) {
    try (Scope pass = Scope.open()) {
      for (Iterator<Map<String, NDArray>> source = batches.iterator(); source.hasNext(); ) {
        try (Scope step = Scope.open()) {
          action.accept(source.next());
        }
      }
    }
  }

  private void run(Map<String, NDArray> batch, boolean training) {
    requireWeights();
    if (batch.isEmpty() || !inputNames.containsAll(batch.keySet())) {
      throw new IllegalArgumentException(
          "a batch has " + batch.keySet() + ", but the inputs are " + inputNames);
    }
    for (String name : inputNames) {
      if (!batch.containsKey(name) && (training || !name.contains("label"))) {
        throw new IllegalArgumentException(
            "a batch lacks '" + name + "'. It has " + batch.keySet());
      }
    }
    Map<String, Shape> shapes = new HashMap<>();
    batch.forEach((name, array) -> shapes.put(name, array.shape()));
    if (!shapes.entrySet().stream()
        .allMatch(entry -> input(entry.getKey()).shape().equals(entry.getValue()))) {
      reshape(shapes);
    }
    batch.forEach((name, array) -> input(name).copyFrom(array));
    batchSize =
        shapes
            .get(
                executor.argumentNames().stream()
                    .filter(shapes::containsKey)
                    .findFirst()
                    .orElseThrow())
            .get(0);
    hasGradients = false;
    executor.forward(training);
  }

  private NDArray input(String name) {
    return executor.arguments().get(executor.argumentNames().indexOf(name));
  }

  private void reshape(Map<String, Shape> shapes) {
    try (Scope scope = Scope.open()) {
      Executor reshaped = executor.reshape(shapes, true, true);
      List<String> names = reshaped.argumentNames();
      for (int i = 0; i < names.size(); i++) {
        if (!inputNames.contains(names.get(i))) {
          requireShape(names.get(i), reshaped.arguments().get(i).shape());
        }
      }
      Executor replaced = executor;
      executor = own(reshaped);
      replaced.close();
    }
  }

  private void requireShape(String name, Shape needed) {
    Shape shape = weights.get(name).shape();
    if (!shape.equals(needed)) {
      throw new IllegalArgumentException(
          "the weight '" + name + "' has the shape " + shape + ", which cannot become " + needed);
    }
  }

  private void requireWeights() {
    requireOpen();
    if (!unset.isEmpty()) {
      throw new IllegalStateException(
          "these weights have no values: " + unset + ". Call initialize or setWeights");
    }
  }

  /** The choices for a module. */
  public static final class Builder {
    private final Symbol symbol;
    private final Map<String, Shape> inputs;
    private final Map<String, DType> types = new HashMap<>();
    private Set<String> frozen = Set.of();
    private Device device = Device.cpu();

    private Builder(Symbol symbol, Map<String, Shape> inputs) {
      this.symbol = symbol;
      this.inputs = Map.copyOf(inputs);
    }

    /** Gives the type of an input that is not float32. */
    public Builder inputType(String name, DType dtype) {
      types.put(name, dtype);
      return this;
    }

    /** Names the weights that training leaves as they are. */
    public Builder freeze(Set<String> names) {
      frozen = Set.copyOf(names);
      return this;
    }

    /** Where it runs. */
    public Builder device(Device chosen) {
      device = chosen;
      return this;
    }

    /** Infers the weights' shapes, and makes the module. The weights have no values yet. */
    public Module build() {
      List<String> arguments = symbol.arguments();
      for (Set<String> names : List.of(inputs.keySet(), types.keySet(), frozen)) {
        if (!arguments.containsAll(names)) {
          throw new IllegalArgumentException(
              "not all of " + names + " are among the graph's arguments, " + arguments);
        }
      }
      Inferred<Shape> shapes = symbol.inferShapes(inputs);
      if (!shapes.isComplete()) {
        throw new IllegalArgumentException(
            "the shapes of " + inputs.keySet() + " do not determine all of " + arguments);
      }
      try (Scope scope = Scope.open()) {
        Module module = new Module(symbol, inputs.keySet());
        bind(module, makeArrays(shapes.variables()));
        return scope.keep(module);
      }
    }

    private Map<String, NDArray> makeArrays(Map<String, Shape> shapes) {
      Map<String, DType> given = new HashMap<>(types);
      inputs.keySet().stream()
          .filter(name -> !name.contains("label"))
          .forEach(name -> given.putIfAbsent(name, DType.FLOAT32));
      Map<String, DType> inferred = symbol.inferTypes(given).variables();
      Map<String, NDArray> arrays = new LinkedHashMap<>();
      shapes.forEach(
          (name, shape) ->
              arrays.put(
                  name,
                  NDArray.zeros(
                      shape,
                      Objects.requireNonNullElse(inferred.get(name), DType.FLOAT32),
                      device)));
      return arrays;
    }

    private void bind(Module module, Map<String, NDArray> arrays) {
      List<String> states = symbol.auxiliaryStates();
      arrays.forEach(
          (name, array) -> {
            if (inputs.containsKey(name)) {
              return;
            }
            module.weights.put(name, module.own(array));
            module.unset.add(name);
            if (!frozen.contains(name) && !states.contains(name)) {
              module.gradients.put(
                  name, module.own(NDArray.zeros(array.shape(), array.dtype(), device)));
            }
          });
      List<NDArray> gradients = pick(symbol.arguments(), module.gradients);
      List<GradientRequest> requests = new ArrayList<>();
      gradients.forEach(
          array -> requests.add(array == null ? GradientRequest.NONE : GradientRequest.WRITE));
      module.executor =
          module.own(
              Executor.builder(symbol, pick(symbol.arguments(), arrays))
                  .gradients(gradients, requests)
                  .auxiliaryStates(pick(states, arrays))
                  .device(device)
                  .bind());
    }

    private static List<NDArray> pick(List<String> names, Map<String, NDArray> arrays) {
      return names.stream().map(arrays::get).collect(Collectors.toList());
    }
  }
}
