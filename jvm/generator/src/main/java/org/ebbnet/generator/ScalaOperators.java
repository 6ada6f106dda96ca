package org.ebbnet.generator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.ebbnet.Operator;

/** Writes the Scala methods for the registry's operators. Each is one call of a helper. */
public final class ScalaOperators {
  private static final String DISTRIBUTIONS = "_random_(?!pdf_|.*_like).*|_sample_multinomial";

  private final String family;
  private final boolean symbolic;

  private ScalaOperators(String family) {
    this.family = family;
    symbolic = family.equals("Symbol");
  }

  /** Takes the folder to write to. */
  public static void main(String[] arguments) throws IOException {
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    for (String family : List.of("NDArray", "Symbol")) {
      Path file = folder.resolve(family + "Operators.scala");
      String source = new ScalaOperators(family).source();
      // An untouched file spares the next build a compilation.
      if (!Files.exists(file) || !Files.readString(file).equals(source)) {
        Files.writeString(file, source);
      }
    }
  }

  private String source() {
    return "package org.apache.mxnet\n\n"
        + block("abstract class " + family + "Base", "[^_].*", this::untyped)
        + block(
            "abstract class " + family + "ContribBase extends " + family + "Base",
            "_contrib_.*",
            this::untyped)
        + block("object " + family + "API", "(?!Custom$)[^_].*", this::typed)
        + block("object " + family + "RandomAPI", DISTRIBUTIONS, this::random)
        + "package contrib {\n  object "
        + family
        + " extends "
        + family
        + "ContribBase\n}\n";
  }

  private static String block(String head, String pattern, UnaryOperator<String> method) {
    return Operator.names().stream()
        .filter(name -> name.matches(pattern))
        .sorted()
        .map(method)
        .collect(Collectors.joining("", head + " {\n", "}\n\n"));
  }

  private String untyped(String operator) {
    String template =
        symbolic
            ? "  def `@`(name: String = null, attr: Map[String, String] = null)(args: Symbol*)"
                + "(kwargs: Map[String, Any] = null): Symbol ="
                + " Operators.compose(\"@\", name, attr, args, kwargs)\n"
            : "  def `@`(kwargs: Map[String, Any] = null)(args: Any*): NDArrayFuncReturn ="
                + " Operators.invoke(\"@\", args, kwargs)\n"
                + "  def `@`(args: Any*): NDArrayFuncReturn = Operators.invoke(\"@\", args,"
                + " null)\n";
    return template.replace("@", operator);
  }

  private String typed(String operator) {
    List<Parameter> parameters = Parameter.of(operator, family);
    return method("`" + operator + "`", parameters, quote(operator), quote(keys(parameters)));
  }

  /** One method draws with numbers, by _random_x, or with arrays of them, by _sample_x. */
  private String random(String operator) {
    String distribution = operator.replaceFirst("_(random|sample)_", "");
    List<Parameter> parameters = new ArrayList<>();
    for (Parameter each : Parameter.of(operator, family)) {
      String name = Map.of("loc", "mu", "scale", "sigma").getOrDefault(each.name, each.name);
      String type = Set.of("Float", "Int", family).contains(each.type) ? "T" : each.type;
      parameters.add(new Parameter(each.key, name, type, each.optional));
    }
    String choice = "if (" + family + "OrScalar[T].isScalar) \"%s\" else \"%s\"";
    String names = keys(parameters).replace("loc scale", "mu sigma");
    return method(
        distribution + "[T: " + family + "OrScalar]",
        parameters,
        String.format(choice, operator, "_sample_" + distribution),
        String.format(choice, keys(parameters), names));
  }

  private String keys(List<Parameter> parameters) {
    return parameters.stream().map(each -> each.key + " ").collect(Collectors.joining())
        + (symbolic ? "name attr" : "out");
  }

  private String method(String head, List<Parameter> parameters, String operator, String keys) {
    StringBuilder declared = new StringBuilder();
    StringBuilder passed = new StringBuilder(operator + ", " + keys + ", ");
    for (Parameter parameter : parameters) {
      declared.append(parameter.declaration()).append(", ");
      passed.append('`').append(parameter.name).append("`, ");
    }
    String template =
        symbolic
            ? "  def %s(%sname: String = null, attr: Map[String, String] = null): Symbol ="
                + " Operators.typedCompose(%sname, attr)%n"
            : "  def %s(%sout: Option[NDArray] = None): NDArrayFuncReturn ="
                + " Operators.typedInvoke(%sout)%n";
    return String.format(template, head, declared, passed);
  }

  private static String quote(String text) {
    return '"' + text + '"';
  }
}
