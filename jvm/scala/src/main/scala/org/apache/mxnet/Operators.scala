package org.apache.mxnet

import java.util.Locale
import org.apache.mxnet.Bridge.{native, orEmpty, vector}
import org.apache.mxnet.MX_PRIMITIVES.MX_PRIMITIVE_TYPE
import org.ebbnet.Operator
import scala.jdk.CollectionConverters._

/** Calls operators by name. Every generated method is one call of this. */
private[mxnet] object Operators {

  /** The attributes that the library reads, apart from those with two underscores in front. */
  private val KnownAttributes =
    Set("ctx_group", "lr_mult", "wd_mult", "force_mirroring", "mirror_stage")

  /** Arrays among `args` are inputs, and other values are the parameters in order. */
  def invoke(name: String, args: Seq[Any], kwargs: Map[String, Any]): NDArrayFuncReturn = native {
    val operator = Operator.named(name)
    val keywords = orEmpty(kwargs)
    val (inputKeys, parameterKeys) = vector(operator.arguments).partition(_.isInput)
    val (listed, scalars) = args.partition(holdsArrays)
    require(
      scalars.length <= parameterKeys.length,
      s"$name has ${parameterKeys.length} parameters, but was given ${scalars.length}"
    )
    val inputs = (listed ++ inputKeys.flatMap(key => keywords.get(key.name))).flatMap(arraysIn)
    val parameters =
      keywords -- inputKeys.map(_.name) - "out" ++ parameterKeys.map(_.name).zip(scalars)
    val peers = inputs.map(_.peer).asJava
    val outputs = keywords.get("out").toList.flatMap(arraysIn)
    if (outputs.nonEmpty) {
      operator.invokeInto(peers, spell(parameters), outputs.map(_.peer).asJava)
      new NDArrayFuncReturn(outputs.toArray)
    } else {
      val results = vector(operator.invoke(peers, spell(parameters))).map(NDArray.adopt(_))
      val lineage = Lineage.of(inputs)
      results.foreach(_.lineage = lineage)
      new NDArrayFuncReturn(results.toArray)
    }
  }

  /** The first result. */
  def apply(name: String, inputs: NDArray*)(parameters: (String, Any)*): NDArray =
    invoke(name, inputs, parameters.toMap).head

  /** `keys` names the values, with spaces between. */
  def typedInvoke(name: String, keys: String, values: Any*): NDArrayFuncReturn =
    invoke(name, Nil, present(keys, values))

  def typedCompose(operator: String, keys: String, values: Any*): Symbol = {
    val all = present(keys, values)
    val listed = all.collect { case (key, symbols: Array[Symbol]) => key -> symbols.toList }
    val name = all.get("name").map(_.toString).orNull
    val attr = all.get("attr").orNull.asInstanceOf[Map[String, String]]
    compose(
      operator,
      name,
      attr,
      listed.values.flatten.toList,
      all -- listed.keys - "name" - "attr"
    )
  }

  /** Symbols among `kwargs` are inputs by name. */
  def compose(
      operator: String,
      name: String,
      attr: Map[String, String],
      listed: Seq[Symbol],
      kwargs: Map[String, Any]
  ): Symbol = native {
    val named = orEmpty(kwargs).collect { case (key, input: Symbol) => key -> input.peer }
    require(
      listed.isEmpty || named.isEmpty,
      s"$operator takes inputs in order or by name, not both"
    )
    // Attributes that go in as parameters also reach the weights that the node makes for itself.
    val (inherited, others) = AttrScope.current.get(Option(attr)).partition { case (key, _) =>
      KnownAttributes(key) || key.startsWith("__") && key.endsWith("__")
    }
    val parameters = spell(orEmpty(kwargs) -- named.keys ++ inherited)
    val nodeName = NameManager.current.get(Option(name), operator.toLowerCase(Locale.ROOT))
    val node =
      if (named.nonEmpty) Operator.named(operator).compose(nodeName, named.asJava, parameters)
      else Operator.named(operator).compose(nodeName, listed.map(_.peer).asJava, parameters)
    others.foreach { case (key, value) => node.setAttribute(key, value) }
    new Symbol(node)
  }

  private def present(keys: String, values: Seq[Any]): Map[String, Any] =
    keys
      .split(' ')
      .iterator
      .zip(values)
      .collect {
        case (key, Some(value))                             => key -> value
        case (key, value) if value != null && value != None => key -> value
      }
      .toMap

  private def holdsArrays(value: Any): Boolean = value match {
    case _: NDArrayArithmetic => true
    case items: Array[_]      => items.headOption.exists(holdsArrays)
    case items: Iterable[_]   => items.headOption.exists(holdsArrays)
    case _                    => false
  }

  private def arraysIn(value: Any): List[NDArray] = value match {
    case array: NDArray             => List(array)
    case results: NDArrayFuncReturn => results.arr.toList
    case items: Array[_]            => items.toList.flatMap(arraysIn)
    case items: Iterable[_]         => items.toList.flatMap(arraysIn)
    case other => throw new IllegalArgumentException(s"an NDArray was expected, not $other")
  }

  private def spell(parameters: Map[String, Any]): java.util.Map[String, Any] =
    parameters.map { case (key, value) => key -> spellValue(value) }.asJava

  private def spellValue(value: Any): Any = value match {
    case scalar: MX_PRIMITIVE_TYPE => scalar.number
    case flag: Boolean             => flag.toString
    case option: Option[_]         => option.map(spellValue).orNull
    case items: Iterable[_]        => items.toList.map(spellValue).asJava
    case other                     => other
  }
}
