package org.ebbnet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The shapes or the types of a graph's arrays. What could not be inferred is null or, for a shape,
 * may have no axes or extents of 0 or -1.
 *
 * @param <T> {@link Shape} or {@link DType}
 */
public final class Inferred<T> {
  private final boolean complete;
  private final List<T> arguments;
  private final List<T> outputs;
  private final List<T> states;
  private final Map<String, T> variables = new LinkedHashMap<>();

  /** Takes the arguments, the outputs and the auxiliary states from {@code next}, in that order. */
  Inferred(Symbol symbol, boolean complete, Supplier<T> next) {
    this.complete = complete;
    arguments = take(symbol.arguments(), next, variables);
    outputs = take(symbol.outputs(), next, new LinkedHashMap<>());
    states = take(symbol.auxiliaryStates(), next, variables);
  }

  private static <T> List<T> take(List<String> names, Supplier<T> next, Map<String, T> byName) {
    List<T> taken = new ArrayList<>();
    for (String name : names) {
      taken.add(next.get());
      byName.put(name, taken.get(taken.size() - 1));
    }
    return Collections.unmodifiableList(taken);
  }

  /** Whether everything is known. Partial inference always says so. */
  public boolean isComplete() {
    return complete;
  }

  /** In the order of {@link Symbol#arguments}. */
  public List<T> arguments() {
    return arguments;
  }

  /** In the order of {@link Symbol#outputs}. */
  public List<T> outputs() {
    return outputs;
  }

  /** In the order of {@link Symbol#auxiliaryStates}. */
  public List<T> auxiliaryStates() {
    return states;
  }

  /** The arguments and the auxiliary states, by name. */
  public Map<String, T> variables() {
    return Collections.unmodifiableMap(variables);
  }
}
