package org.ebbnet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * A graph that is bound to arrays. The arrays that it hands out are its own, and are closed with
 * it. Call {@link NDArray#share} or {@link NDArray#copy} on one to keep it longer.
 */
public final class Executor extends NativeObject {
  private final Placement placement;
  private final List<String> argumentNames;
  private final List<String> stateNames;
  private List<NDArray> arguments;
  private List<NDArray> gradients;
  private List<NDArray> states;
  private List<NDArray> outputs = List.of();
  private volatile Native.Listener monitor;

  private Executor(
      long handle, Placement placement, List<String> argumentNames, List<String> stateNames) {
    super(Kind.EXECUTOR, handle);
    this.placement = placement;
    this.argumentNames = argumentNames;
    this.stateNames = stateNames;
  }

  /** Starts to bind a graph to arrays, which are listed as the symbol lists its arguments. */
  public static Builder builder(Symbol symbol, List<NDArray> arguments) {
    return new Builder(symbol, arguments);
  }

  /** The names of the graph's arguments. */
  public List<String> argumentNames() {
    return argumentNames;
  }

  /** The names of the graph's auxiliary states. */
  public List<String> auxiliaryStateNames() {
    return stateNames;
  }

  /** The arrays that a pass reads. */
  public List<NDArray> arguments() {
    requireOpen();
    return arguments;
  }

  /** A gradient for each argument, or null where there is none. */
  public List<NDArray> gradients() {
    requireOpen();
    return gradients;
  }

  /** The auxiliary states. */
  public List<NDArray> auxiliaryStates() {
    requireOpen();
    return states;
  }

  /** The arrays that every forward pass writes to. */
  public synchronized List<NDArray> outputs() {
    requireOpen();
    if (outputs.isEmpty() || outputs.stream().anyMatch(NDArray::isClosed)) {
      List<NDArray> old = outputs;
      List<NDArray> fresh = new ArrayList<>(capture(this::shareOutputs));
      for (int i = 0; i < old.size(); i++) {
        if (!old.get(i).isClosed()) {
          fresh.set(i, old.get(i)).close();
        }
      }
      outputs = List.copyOf(fresh);
    }
    return outputs;
  }

  /** New objects for the latest outputs, for the caller to close. The next pass overwrites them. */
  public List<NDArray> shareOutputs() {
    return NDArray.adopt(Native.executorOutputs(this));
  }

  /** Computes the outputs. */
  public void forward(boolean training) {
    Native.forward(this, training, monitor);
  }

  /** Computes the gradients. Losses need no head gradients, and other outputs need one each. */
  public void backward(List<NDArray> headGradients) {
    Native.backward(this, headGradients.toArray(NONE), monitor);
  }

  /**
   * A new executor for other shapes, which shares this one's weights and working memory. This one
   * stays usable until it is closed.
   *
   * @param othersMayChange whether arrays that are not named may change their shapes too
   * @param mayGrow whether an array may be replaced by a larger one
   */
  public Executor reshape(Map<String, Shape> shapes, boolean othersMayChange, boolean mayGrow) {
    NamedShapes given = new NamedShapes(shapes);
    int[] dims = Arrays.stream(given.dims).mapToInt(Math::toIntExact).toArray();
    long[] made =
        Native.reshapeExecutor(
            this,
            placement.groups,
            placement.types,
            placement.ids,
            given.names,
            given.bounds,
            dims,
            othersMayChange,
            mayGrow);
    Executor reshaped = new Executor(made[0], placement, argumentNames, stateNames);
    List<NDArray> arrays =
        reshaped.capture(() -> NDArray.adopt(Arrays.copyOfRange(made, 1, made.length)));
    int count = argumentNames.size();
    reshaped.arguments = arrays.subList(0, count);
    reshaped.gradients = arrays.subList(count, 2 * count);
    reshaped.states = arrays.subList(2 * count, arrays.size());
    return reshaped;
  }

  /**
   * Makes passes run operator by operator, and hands each result to the listener, by name. The
   * array is closed when the listener returns.
   */
  public void monitor(BiConsumer<String, NDArray> listener) {
    Objects.requireNonNull(listener, "listener");
    monitor = (name, array, unused) -> listener.accept(name, array);
    Native.startMonitoring(this);
  }

  /** A listing of the graph, and an estimate of the memory that a pass takes. */
  public String describe() {
    return Native.describeExecutor(this);
  }

  /** The choices for binding a graph. The executor shares the elements of the arrays given here. */
  public static final class Builder {
    private final Symbol symbol;
    private final List<NDArray> arguments;
    private List<NDArray> gradients;
    private List<GradientRequest> requests;
    private List<NDArray> states = List.of();
    private Device device = Device.cpu();
    private Map<String, Device> groups = Map.of();
    private Executor sharing;

    private Builder(Symbol symbol, List<NDArray> arguments) {
      this.symbol = Objects.requireNonNull(symbol, "symbol");
      this.arguments = List.copyOf(arguments);
      gradients = Collections.nCopies(arguments.size(), null);
      requests = Collections.nCopies(arguments.size(), GradientRequest.NONE);
    }

    /** A gradient, which may be null, and a request for each argument. */
    public Builder gradients(List<NDArray> arrays, List<GradientRequest> wanted) {
      if (arrays.size() != arguments.size() || wanted.size() != arguments.size()) {
        throw new IllegalArgumentException(
            arguments.size()
                + " arguments were given "
                + arrays.size()
                + " gradients and "
                + wanted.size()
                + " requests");
      }
      gradients = new ArrayList<>(arrays);
      requests = List.copyOf(wanted);
      return this;
    }

    /** The auxiliary states, as the symbol lists them. */
    public Builder auxiliaryStates(List<NDArray> arrays) {
      states = List.copyOf(arrays);
      return this;
    }

    /** Where it runs. */
    public Builder device(Device chosen) {
      device = Objects.requireNonNull(chosen, "device");
      return this;
    }

    /** Devices for the nodes that have the attribute {@code ctx_group}. */
    public Builder groups(Map<String, Device> devices) {
      groups = Map.copyOf(devices);
      return this;
    }

    /** An executor whose working memory the new one shares, or null. */
    public Builder sharing(Executor other) {
      sharing = other;
      return this;
    }

    /** Checks the shapes and types, and makes the executor. */
    public Executor bind() {
      Placement placement = new Placement(device, groups);
      int[] codes = requests.stream().mapToInt(GradientRequest::code).toArray();
      List<String> argumentNames = symbol.arguments();
      List<String> stateNames = symbol.auxiliaryStates();
      try (Scope scope = Scope.open()) {
        long handle =
            Native.bind(
                symbol,
                placement.groups,
                placement.types,
                placement.ids,
                array(arguments),
                gradients.toArray(NONE),
                codes,
                array(states),
                sharing);
        Executor executor = new Executor(handle, placement, argumentNames, stateNames);
        executor.arguments = executor.capture(() -> shareAll(arguments));
        executor.gradients = executor.capture(() -> shareAll(gradients));
        executor.states = executor.capture(() -> shareAll(states));
        return scope.keep(executor);
      }
    }

    private static List<NDArray> shareAll(List<NDArray> arrays) {
      return Collections.unmodifiableList(
          arrays.stream()
              .map(array -> array == null ? null : array.share())
              .collect(Collectors.toList()));
    }
  }
}
