package org.ebbnet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A checkpoint that predicts at any batch or image size, for any number of threads at once. Inputs
 * are converted to the model's types. The outputs are new arrays, for the caller to close.
 */
public final class Predictor extends NativeObject {
  private final List<String> inputNames;
  private final List<String> outputNames;

  private Predictor(long handle) {
    super(Kind.MODEL, handle);
    inputNames = List.of(Native.modelInputs(this));
    outputNames = List.of(Native.modelOutputs(this));
  }

  /**
   * Loads {@code prefix-symbol.json} with the weights of an epoch, such as {@code
   * prefix-0000.params}.
   */
  public static Predictor load(Path prefix, int epoch) {
    return builder().load(Checkpoint.graphFile(prefix), Checkpoint.weightsFile(prefix, epoch));
  }

  /** Loads a graph and its weights. */
  public static Predictor load(Path graph, Path weights) {
    return builder().load(graph, weights);
  }

  /**
   * Starts to load a model from memory, with other outputs, or with inputs that are not float32.
   */
  public static Builder builder() {
    return new Builder();
  }

  /** The inputs that a call must give. Labels are not among them. */
  public List<String> inputNames() {
    return inputNames;
  }

  /** The names of the outputs. */
  public List<String> outputNames() {
    return outputNames;
  }

  /** Takes the inputs in the order of {@link #inputNames}. */
  public List<NDArray> predict(NDArray... inputs) {
    if (inputs.length != inputNames.size()) {
      throw new IllegalArgumentException(
          inputs.length + " arrays were given for the inputs " + inputNames);
    }
    return NDArray.adopt(
        Native.predict(this, inputNames.toArray(new String[0]), array(List.of(inputs))));
  }

  /** Takes the inputs, and gives the outputs, by name. */
  public Map<String, NDArray> predict(Map<String, NDArray> inputs) {
    List<NDArray> arrays =
        NDArray.adopt(
            Native.predict(this, inputs.keySet().toArray(new String[0]), array(inputs.values())));
    Map<String, NDArray> outputs = new LinkedHashMap<>();
    for (int i = 0; i < arrays.size(); i++) {
      // Graphs may repeat a name.
      String name = outputNames.get(i);
      outputs.put(outputs.containsKey(name) ? name + ":" + i : name, arrays.get(i));
    }
    return Collections.unmodifiableMap(outputs);
  }

  /** For a model with one input: the elements of its first output. It leaves nothing to close. */
  public float[] predict(float[] input, Shape shape) {
    try (Scope scope = Scope.open()) {
      return predict(NDArray.of(input, shape)).get(0).toFloatArray();
    }
  }

  /** The choices for loading a model. */
  public static final class Builder {
    private final Map<String, DType> types = new LinkedHashMap<>();
    private List<String> outputs = List.of();
    private Device device = Device.cpu();

    private Builder() {}

    /** Takes inner nodes as the outputs, in place of the graph's own. */
    public Builder outputs(String... nodes) {
      outputs = List.of(nodes);
      return this;
    }

    /** Keeps the weights on this device, and computes there. The default is the CPU. */
    public Builder device(Device where) {
      device = Objects.requireNonNull(where, "where");
      return this;
    }

    /** Gives the type of an input that is not float32. */
    public Builder inputType(String name, DType dtype) {
      types.put(name, dtype);
      return this;
    }

    /** Loads the two files. */
    public Predictor load(Path graph, Path weights) {
      // The library reads ordinary files itself, so a large model needs no room on the heap.
      if (Files.isRegularFile(graph)
          && Files.isRegularFile(weights)
          && isLocal(graph)
          && isLocal(weights)) {
        return new Predictor(
            Native.loadModel(
                graph.toString(),
                weights.toString(),
                typedNames(),
                typeCodes(),
                outputs.toArray(new String[0]),
                device.type(),
                device.id()));
      }
      try {
        return load(Files.readAllBytes(graph), Files.readAllBytes(weights));
      } catch (IOException cause) {
        throw new UncheckedIOException("cannot read the model: " + cause, cause);
      }
    }

    /** Loads the contents of the two files. */
    public Predictor load(byte[] graph, byte[] weights) {
      return new Predictor(
          Native.parseModel(
              graph,
              weights,
              typedNames(),
              typeCodes(),
              outputs.toArray(new String[0]),
              device.type(),
              device.id()));
    }

    private String[] typedNames() {
      return types.keySet().toArray(new String[0]);
    }

    private int[] typeCodes() {
      return types.values().stream().mapToInt(DType::ordinal).toArray();
    }

    private static boolean isLocal(Path path) {
      return path.getFileSystem().equals(FileSystems.getDefault());
    }
  }
}
