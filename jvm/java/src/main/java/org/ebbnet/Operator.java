package org.ebbnet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One of MXNet's operators. A parameter's value may be a number, a boolean, a string, a {@link
 * Shape}, a {@link DType}, a {@link Device}, or an array or collection of those.
 */
public final class Operator {
  /** The registry bounds this, since an unknown name is never stored. */
  private static final Map<String, Operator> KNOWN = new ConcurrentHashMap<>();

  private final long token;
  private final String name;
  private final String summary;
  private final String countParameter;
  private final List<Argument> arguments;

  private Operator(String name) {
    token = Native.findOperator(name);
    String[] description = Native.describeOperator(token);
    this.name = description[0];
    summary = description[1];
    countParameter = description[2];
    List<Argument> found = new ArrayList<>();
    for (int i = 3; i < description.length; i += 3) {
      found.add(new Argument(description[i], description[i + 1], description[i + 2]));
    }
    arguments = List.copyOf(found);
  }

  /** The operator with this name or alias. */
  public static Operator named(String name) {
    Operator known = KNOWN.get(name);
    return known != null ? known : KNOWN.computeIfAbsent(name, Operator::new);
  }

  /** Every name and alias. */
  public static List<String> names() {
    return List.of(Native.operatorNames());
  }

  /** Its own name, which an alias is not. */
  public String name() {
    return name;
  }

  /** What it does. */
  public String summary() {
    return summary;
  }

  /** Its inputs, and then its parameters. */
  public List<Argument> arguments() {
    return arguments;
  }

  /** The parameter that counts its inputs, or an empty string. It is filled in if left out. */
  public String countParameter() {
    return countParameter;
  }

  /** Computes new arrays. */
  public List<NDArray> invoke(List<NDArray> inputs, Map<String, ?> parameters) {
    return NDArray.adopt(run(inputs, parameters, NativeObject.NONE));
  }

  /** Writes the results to arrays that exist, which may be among the inputs. */
  public void invokeInto(List<NDArray> inputs, Map<String, ?> parameters, List<NDArray> outputs) {
    if (outputs.isEmpty()) {
      throw new IllegalArgumentException(name + " was given no arrays to write to");
    }
    run(inputs, parameters, NativeObject.array(outputs));
  }

  /** Makes a node of a graph. Inputs that are left out become variables named after the node. */
  public Symbol compose(String nodeName, List<Symbol> inputs, Map<String, ?> parameters) {
    return compose(nodeName, new String[0], NativeObject.array(inputs), parameters);
  }

  /** The same, with the inputs by name. */
  public Symbol compose(String nodeName, Map<String, Symbol> inputs, Map<String, ?> parameters) {
    String[] keys = inputs.keySet().toArray(new String[0]);
    return compose(nodeName, keys, NativeObject.array(inputs.values()), parameters);
  }

  private Symbol compose(
      String nodeName, String[] keys, NativeObject[] inputs, Map<String, ?> parameters) {
    Objects.requireNonNull(nodeName, "nodeName");
    Parameters spelled = spell(parameters, inputs.length);
    try (Scope scope = Scope.open()) {
      Symbol node = new Symbol(Native.createNode(token, spelled.keys, spelled.values));
      Native.compose(node, nodeName, keys, inputs);
      return scope.keep(node);
    }
  }

  private long[] run(List<NDArray> inputs, Map<String, ?> parameters, NativeObject[] outputs) {
    Parameters spelled = spell(parameters, inputs.size());
    return Native.invoke(token, NativeObject.array(inputs), spelled.keys, spelled.values, outputs);
  }

  private Parameters spell(Map<String, ?> parameters, int inputCount) {
    if (countParameter.isEmpty() || parameters.get(countParameter) != null) {
      return new Parameters(parameters);
    }
    Map<String, Object> counted = new HashMap<>(parameters);
    counted.put(countParameter, inputCount);
    return new Parameters(counted);
  }

  @Override
  public String toString() {
    return name;
  }

  /** An input or a parameter of an operator. */
  public static final class Argument {
    private final String name;
    private final String type;
    private final String summary;

    private Argument(String name, String type, String summary) {
      this.name = name;
      this.type = type;
      this.summary = summary;
    }

    /** Its name. */
    public String name() {
      return name;
    }

    /** MXNet's spelling of its type, such as {@code int, optional, default='1'}. */
    public String type() {
      return type;
    }

    /** What it means. It may be empty. */
    public String summary() {
      return summary;
    }

    /** Whether it is an array or a symbol, or a list of them, rather than a parameter. */
    public boolean isInput() {
      return type.startsWith("NDArray") || type.startsWith("Symbol");
    }
  }
}
