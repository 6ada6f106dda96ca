package org.ebbnet.generator;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.ebbnet.Operator;

/** An operator's argument as a parameter of a typed Scala method, in MXNet's signature. */
final class Parameter {
  /** The registry calls every real number a float. MXNet's methods take these as Double. */
  private static final Pattern DOUBLES =
      Pattern.compile(
          "BatchNorm\\.eps|[Pp]ad\\.constant_value|RNN\\.lstm_state_clip_m..|ftml_update\\.epsilon"
              + "|linalg_.*\\.(alpha|beta)|.*softm..\\.temperature|one_hot\\.o.*_value");

  private static final Pattern INTEGERS = Pattern.compile("_?random_negative_binomial\\.k");

  /** MXNet's methods lack these. */
  private static final Pattern HIDDEN =
      Pattern.compile("(add_n|ElementWiseSum|khatri_rao)\\.num_args");

  /** MXNet's methods take these after all the others. */
  private static final Pattern LAST =
      Pattern.compile(
          "(sample|random_pdf)_(uniform\\.high|normal\\.sigma|gamma\\.beta|negative_binomial\\.p"
              + "|generalized_negative_binomial\\.alpha)");

  /** Inputs that only some settings read. Older programs do not know the first of them. */
  private static final Set<String> OMISSIBLE = Set.of("length", "sequence_length", "bias");

  private static final Map<String, String> TYPES =
      Map.of(
          "int", "Int", "long", "Long", "float", "Float", "double", "Double", "boolean", "Boolean",
          "string", "String", "Shape", "Shape");

  final String key;
  final String name;
  final String type;
  final boolean optional;

  Parameter(String key, String name, String type, boolean optional) {
    this.key = key;
    this.name = name;
    this.type = type;
    this.optional = optional;
  }

  /** The family is NDArray or Symbol. */
  static List<Parameter> of(String operator, String family) {
    List<Parameter> parameters = new ArrayList<>();
    List<Parameter> last = new ArrayList<>();
    for (Operator.Argument argument : Operator.named(operator).arguments()) {
      String key = argument.name();
      String path = operator + "." + key;
      if (HIDDEN.matcher(path).matches()) {
        continue;
      }
      String type = typeOf(path, argument, family);
      boolean optional = type.equals("Symbol") || argument.type().contains(", optional");
      String name = Map.of("var", "vari", "type", "typeOf").getOrDefault(key, key);
      (LAST.matcher(path).matches() ? last : parameters)
          .add(new Parameter(key, name, type, optional));
    }
    parameters.addAll(last);
    return parameters;
  }

  String declaration() {
    if (type.equals("NDArray") && OMISSIBLE.contains(key)) {
      return "`" + name + "`: NDArray = null";
    }
    return "`" + name + "`: " + (optional ? "Option[" + type + "] = None" : type);
  }

  private static String typeOf(String path, Operator.Argument argument, String family) {
    if (argument.isInput()) {
      return argument.type().contains("[]") ? "Array[" + family + "]" : family;
    }
    if (DOUBLES.matcher(path).matches()) {
      return "Double";
    }
    if (INTEGERS.matcher(path).matches()) {
      return "Int";
    }
    boolean choice = argument.type().startsWith("{");
    return choice ? "String" : TYPES.getOrDefault(argument.type().split("\\W", 2)[0], "Any");
  }
}
