package org.ebbnet;

import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** A graph and its weights, in MXNet's two files. Closing it closes them. */
public final class Checkpoint extends Resource {
  private Symbol symbol;
  private final Map<String, NDArray> weights = new LinkedHashMap<>();

  private Checkpoint() {}

  /**
   * Reads {@code prefix-symbol.json} and the weights of an epoch, such as {@code
   * prefix-0000.params}.
   */
  public static Checkpoint load(Path prefix, int epoch) {
    try (Scope scope = Scope.open()) {
      Checkpoint checkpoint = new Checkpoint();
      checkpoint.symbol = checkpoint.own(Symbol.load(graphFile(prefix)));
      ArrayFile file = checkpoint.own(ArrayFile.load(weightsFile(prefix, epoch)));
      file.toMap()
          .forEach(
              (name, array) -> checkpoint.weights.put(name.replaceFirst("^(arg|aux):", ""), array));
      return scope.keep(checkpoint);
    }
  }

  /** Writes those two files, which MXNet reads too. */
  public static void save(Path prefix, int epoch, Symbol symbol, Map<String, NDArray> weights) {
    Set<String> states = new HashSet<>(symbol.auxiliaryStates());
    Map<String, NDArray> marked = new LinkedHashMap<>();
    weights.forEach(
        (name, array) -> marked.put((states.contains(name) ? "aux:" : "arg:") + name, array));
    symbol.save(graphFile(prefix));
    ArrayFile.save(weightsFile(prefix, epoch), marked);
  }

  /** The graph. */
  public Symbol symbol() {
    requireOpen();
    return symbol;
  }

  /** The weights and the auxiliary states, by the names of their variables. */
  public Map<String, NDArray> weights() {
    requireOpen();
    return Collections.unmodifiableMap(weights);
  }

  static Path graphFile(Path prefix) {
    return prefix.resolveSibling(prefix.getFileName() + "-symbol.json");
  }

  static Path weightsFile(Path prefix, int epoch) {
    return prefix.resolveSibling(
        prefix.getFileName() + String.format(Locale.ROOT, "-%04d.params", epoch));
  }
}
