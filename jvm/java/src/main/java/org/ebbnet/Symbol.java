package org.ebbnet;

import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The outputs of a graph. It keeps the nodes that lead to them, whatever other symbols are closed.
 */
public final class Symbol extends NativeObject {
  Symbol(long handle) {
    super(Kind.SYMBOL, handle);
  }

  /** An input or a weight. */
  public static Symbol variable(String name) {
    return new Symbol(Native.createVariable(name));
  }

  /** Reads a -symbol.json file of any MXNet from 0.7 to 2.0. */
  public static Symbol load(Path path) {
    return new Symbol(Native.loadSymbol(path.toString()));
  }

  /** Reads the text of such a file. */
  public static Symbol fromJson(String json) {
    return new Symbol(Native.parseSymbol(json));
  }

  /** All the outputs of these symbols. */
  public static Symbol group(List<Symbol> symbols) {
    return new Symbol(Native.groupSymbols(array(symbols)));
  }

  /** A node of this name that applies an operator to this symbol and others. */
  public Symbol apply(String operator, String name, Map<String, ?> parameters, Symbol... others) {
    List<Symbol> inputs = new ArrayList<>(List.of(this));
    inputs.addAll(List.of(others));
    return Operator.named(operator).compose(name, inputs, parameters);
  }

  /** A copy of the graph in which these variables are replaced. */
  public Symbol substitute(Map<String, Symbol> variables) {
    try (Scope scope = Scope.open()) {
      Symbol copy = copy();
      Native.compose(
          copy, "", variables.keySet().toArray(new String[0]), array(variables.values()));
      return scope.keep(copy);
    }
  }

  /** A copy that shares no node with this. */
  public Symbol copy() {
    return new Symbol(Native.copySymbol(this));
  }

  /** Another object for the same nodes. */
  public Symbol share() {
    return new Symbol(Native.shareSymbol(this));
  }

  /** A symbol whose outputs are those of every node. */
  public Symbol internals() {
    return new Symbol(Native.symbolInternals(this));
  }

  /** One of its outputs. */
  public Symbol output(int index) {
    return new Symbol(Native.symbolOutput(this, index));
  }

  /** The output of this name, such as {@code fc1_output}. */
  public Symbol output(String name) {
    List<String> names = outputs();
    int index = names.indexOf(name);
    if (index < 0 || index != names.lastIndexOf(name)) {
      throw new IllegalArgumentException(
          (index < 0 ? "no output is" : "several outputs are")
              + " named '"
              + name
              + "' among "
              + names);
    }
    return output(index);
  }

  /** The name of its node, unless its outputs come from several. */
  public Optional<String> name() {
    return Optional.ofNullable(Native.symbolName(this));
  }

  /** The names of its inputs and weights. */
  public List<String> arguments() {
    return List.of(Native.symbolArguments(this));
  }

  /** The names of the variables that operators write to, such as moving means. */
  public List<String> auxiliaryStates() {
    return List.of(Native.symbolStates(this));
  }

  /** The names of its outputs. */
  public List<String> outputs() {
    return List.of(Native.symbolOutputs(this));
  }

  /** An attribute of its node. */
  public Optional<String> attribute(String key) {
    return Optional.ofNullable(Native.attribute(this, key));
  }

  /** Sets an attribute of its node, in every graph that has the node. */
  public Symbol setAttribute(String key, Object value) {
    Native.setAttribute(this, key, Parameters.spell(value));
    return this;
  }

  /** The attributes of its node. */
  public Map<String, String> attributes() {
    return pairs(Native.ownAttributes(this));
  }

  /** The attributes of every node, under keys such as {@code fc1$num_hidden}. */
  public Map<String, String> allAttributes() {
    return pairs(Native.allAttributes(this));
  }

  /** The shapes that follow from those of some variables. */
  public Inferred<Shape> inferShapes(Map<String, Shape> known) {
    return inferShapes(known, false);
  }

  /** The same. With {@code partial}, whatever is known is given though other shapes are not. */
  public Inferred<Shape> inferShapes(Map<String, Shape> known, boolean partial) {
    NamedShapes given = new NamedShapes(known);
    LongBuffer found =
        LongBuffer.wrap(Native.inferShapes(this, given.names, given.bounds, given.dims, partial));
    return new Inferred<>(this, found.get() != 0, () -> nextShape(found));
  }

  /** The element types that follow from those of some variables. */
  public Inferred<DType> inferTypes(Map<String, DType> known) {
    int[] codes = known.values().stream().mapToInt(DType::ordinal).toArray();
    IntBuffer found =
        IntBuffer.wrap(Native.inferTypes(this, known.keySet().toArray(new String[0]), codes));
    return new Inferred<>(this, found.get() != 0, () -> nextType(found));
  }

  /** The graph as MXNet 1.9.1 writes it. */
  public String toJson() {
    return Native.symbolJson(this);
  }

  /** Writes that to a file, which is afterwards complete or as it was. */
  public void save(Path path) {
    Native.saveSymbol(this, path.toString());
  }

  /** A listing of the nodes, for people. */
  public String describe() {
    return Native.describeSymbol(this);
  }

  @Override
  public String toString() {
    try {
      return "Symbol " + outputs();
    } catch (IllegalStateException closed) {
      return "Symbol (closed)";
    }
  }

  private static Shape nextShape(LongBuffer found) {
    int rank = found.hasRemaining() ? (int) found.get() : -1;
    if (rank < 0) {
      return null;
    }
    long[] dims = new long[rank];
    found.get(dims);
    return Shape.of(dims);
  }

  private static DType nextType(IntBuffer found) {
    int code = found.hasRemaining() ? found.get() : -1;
    return code < 0 ? null : DType.of(code);
  }

  private static Map<String, String> pairs(String[] keysAndValues) {
    Map<String, String> map = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      map.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return Collections.unmodifiableMap(map);
  }
}
