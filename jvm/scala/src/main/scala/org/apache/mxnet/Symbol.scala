package org.apache.mxnet

import java.nio.file.Paths
import org.apache.mxnet.Bridge.{native, orEmpty, toJava, toScala, vector}
import org.apache.mxnet.DType.DType
import org.ebbnet
import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.jdk.OptionConverters._
import scala.language.implicitConversions

/** The outputs of a graph. `peer` is the same symbol in the Java library. */
class Symbol private[mxnet] (val peer: ebbnet.Symbol) extends NativeResource with SymbolArithmetic {
  import Symbol.{Shapes, Types}

  private[mxnet] def resource: ebbnet.Resource = peer

  def listArguments(): IndexedSeq[String] = vector(native(peer.arguments))
  def listAuxiliaryStates(): IndexedSeq[String] = vector(native(peer.auxiliaryStates))
  def listOutputs(): IndexedSeq[String] = vector(native(peer.outputs))

  def get(index: Int): Symbol = new Symbol(native(peer.output(index)))

  def get(name: String): Symbol = {
    val index = listOutputs().lastIndexOf(name)
    require(index >= 0, s"no output is named '$name' among ${listOutputs().mkString(", ")}")
    get(index)
  }

  def getInternals(): Symbol = new Symbol(native(peer.internals))
  override def clone(): Symbol = new Symbol(native(peer.copy))
  private[mxnet] def share(): Symbol = new Symbol(native(peer.share))

  /** A copy in which these variables are replaced. Its nodes keep their names. */
  def apply(name: String, symbols: Map[String, Symbol]): Symbol =
    new Symbol(native(peer.substitute(symbols.map { case (key, s) => key -> s.peer }.asJava)))

  def attr(key: String): Option[String] = native(peer.attribute(key)).toScala
  def listAttr(): Map[String, String] = native(peer.attributes).asScala.toMap

  /** The attributes of every node, by its name. */
  def attrMap(): Map[String, Map[String, String]] =
    native(peer.allAttributes).asScala.toMap.groupBy(_._1.takeWhile(_ != '$')).map {
      case (node, all) => node -> all.map { case (key, text) => key.drop(node.length + 1) -> text }
    }

  def toJson: String = native(peer.toJson)
  def debugStr: String = native(peer.describe)
  def save(fname: String): Unit = native(peer.save(Paths.get(fname)))

  /** Those of the arguments, the outputs and the auxiliary states, or nulls if any is unknown. */
  def inferShape(kwargs: Map[String, Shape]): Shapes =
    Symbol.lists(native(peer.inferShapes(toJava(kwargs.filter(_._2 != null)))))(toScala(_))

  def inferShape(args: Shape*): Shapes = inferShape(listArguments().zip(args).toMap)

  def inferShape(args: IndexedSeq[DataDesc]): Shapes =
    inferShape(args.map(desc => desc.name -> desc.shape).toMap)

  /** Shape `i` is the values from `indPtr(i)` up to the next. */
  def inferShape(keys: Array[String], indPtr: Array[Int], values: Array[Int]): Shapes = {
    val shapes =
      indPtr.zip(indPtr.drop(1)).map { case (from, to) => Shape(values.toVector.slice(from, to)) }
    inferShape(Option(keys).fold(listArguments())(_.toVector).zip(shapes).toMap)
  }

  def inferType(kwargs: Map[String, DType]): Types = {
    val known = kwargs.collect {
      case (name, t) if t != null && t != DType.Unknown => name -> toJava(t)
    }
    Symbol.lists(native(peer.inferTypes(known.asJava)))(toScala(_))
  }

  def inferType(args: DType*): Types = inferType(listArguments().zip(args).toMap)

  /** Binds to new arrays of zeros, which are disposed with the executor. */
  def simpleBind(
      ctx: Context,
      gradReq: String = "write",
      shapeDict: Map[String, Shape],
      typeDict: Map[String, DType] = null
  ): Executor = ResourceScope.using() {
    val names = listArguments()
    val types = if (typeDict == null) names.map(_ -> DType.Float32).toMap else typeDict
    val arrays = variables(shapeDict, types).map(desc => desc.name -> desc.zeros(ctx)).toMap
    // As in MXNet, the name alone says what is an input, and has no gradient.
    val learned = names.filterNot(name => gradReq == "null" || name.matches(".*(data|label)"))
    val gradients = learned.map(name => name -> NDArray.zeros_like(arrays(name)).head).toMap
    Executor.owning(Binding(this, ctx, arrays, gradients, names.map(_ => gradReq), arrays).bind())
  }

  def simpleBind(ctx: Context, gradReq: String, descs: IndexedSeq[DataDesc]): Executor =
    simpleBind(
      ctx,
      gradReq,
      descs.map(d => d.name -> d.shape).toMap,
      descs.map(d => d.name -> d.dtype).toMap
    )

  /** Binds to the caller's arrays. Each `Iterable` is a sequence in the graph's order, or a map by
    * name. `gradsReq` holds "null", "write" or "add", and the others hold arrays.
    */
  def bind(
      ctx: Context,
      args: Iterable[Any],
      argsGrad: Iterable[Any],
      gradsReq: Iterable[Any],
      auxStates: Iterable[Any],
      group2ctx: Map[String, Context],
      sharedExec: Executor
  ): Executor = {
    val binding = Binding(this, ctx, args, argsGrad, gradsReq, auxStates)
    val bound = binding.bind(orEmpty(group2ctx), Option(sharedExec))
    new Executor(
      bound,
      binding.arguments.toArray,
      binding.gradients.toArray,
      binding.states.toArray
    )
  }

  def bind(
      ctx: Context,
      args: Iterable[Any],
      argsGrad: Iterable[Any],
      gradReq: String,
      auxStates: Iterable[Any],
      group2ctx: Map[String, Context],
      sharedExec: Executor
  ): Executor =
    bind(ctx, args, argsGrad, listArguments().map(_ => gradReq), auxStates, group2ctx, sharedExec)

  def bind(ctx: Context, args: Iterable[Any], argsGrad: Iterable[Any]): Executor =
    bind(ctx, args, argsGrad, "write", Nil, null, null)

  def bind(ctx: Context, args: Iterable[Any]): Executor = bind(ctx, args, null)

  /** The arguments and then the auxiliary states, or an error if some remain unknown. */
  private[mxnet] def variables(
      shapes: Map[String, Shape],
      types: Map[String, DType]
  ): IndexedSeq[DataDesc] = {
    val (argumentShapes, _, stateShapes) = inferShape(shapes)
    require(
      argumentShapes != null,
      s"the shapes of ${listArguments().mkString(", ")} do not all follow from $shapes"
    )
    val (argumentTypes, _, stateTypes) = inferType(types)
    require(
      argumentTypes != null,
      s"the types of ${listArguments().mkString(", ")} do not all follow from $types"
    )
    (listArguments() ++ listAuxiliaryStates())
      .lazyZip(argumentShapes ++ stateShapes)
      .lazyZip(argumentTypes ++ stateTypes)
      .map((name, shape, dtype) => DataDesc(name, shape, dtype))
  }
}

/** Makes and loads symbols. It inherits a method for each operator. */
object Symbol extends SymbolBase {
  type Shapes = (IndexedSeq[Shape], IndexedSeq[Shape], IndexedSeq[Shape])
  type Types = (Seq[DType], Seq[DType], Seq[DType])

  val api: SymbolAPI.type = SymbolAPI
  val random: SymbolRandomAPI.type = SymbolRandomAPI

  /** Before Scala 2.13, a buffer was a `Seq` and an `IndexedSeq`. */
  implicit def fromBuffer(symbols: mutable.Seq[Symbol]): IndexedSeq[Symbol] = symbols.toVector

  def load(fname: String): Symbol = new Symbol(native(ebbnet.Symbol.load(Paths.get(fname))))
  def loadJson(json: String): Symbol = new Symbol(native(ebbnet.Symbol.fromJson(json)))
  def Group(symbols: Symbol*): Symbol = new Symbol(
    native(ebbnet.Symbol.group(symbols.map(_.peer).asJava))
  )

  def Variable(
      name: String,
      attr: Map[String, String] = null,
      shape: Shape = null,
      lrMult: Option[Float] = None,
      wdMult: Option[Float] = None,
      dType: DType = null,
      kwargs: Map[String, String] = Map.empty
  ): Symbol = native {
    for (key <- kwargs.keys)
      require(key.matches("__.*__"), s"the attribute '$key' must be named like __this__")
    val settings = Map[String, Option[Any]](
      "__shape__" -> Option(shape),
      "__dtype__" -> Option(dType).map(_.id),
      "__lr_mult__" -> lrMult,
      "__wd_mult__" -> wdMult
    ).collect { case (key, Some(value)) => key -> value.toString }
    val variable = ebbnet.Symbol.variable(name)
    for ((key, value) <- AttrScope.current.get(Some(settings ++ kwargs ++ orEmpty(attr))))
      variable.setAttribute(key, value)
    new Symbol(variable)
  }

  def zeros(shape: Shape, dType: DType = DType.Float32, ctx: Context = null): Symbol =
    Operators.typedCompose("_zeros", "shape dtype ctx", shape, dType, ctx)

  def ones(shape: Shape, dType: DType = DType.Float32, ctx: Context = null): Symbol =
    Operators.typedCompose("_ones", "shape dtype ctx", shape, dType, ctx)

  def arange(
      start: Float,
      stop: Option[Float] = None,
      step: Float = 1.0f,
      repeat: Int = 1,
      name: String = null,
      dType: DType = DType.Float32
  ): Symbol = arange(start, stop, step, repeat, false, name, dType)

  def arange(
      start: Float,
      stop: Option[Float],
      step: Float,
      repeat: Int,
      infer_range: Boolean,
      name: String,
      dType: DType
  ): Symbol = {
    val keys = "start stop step repeat infer_range name dtype"
    Operators.typedCompose("_arange", keys, start, stop, step, repeat, infer_range, name, dType)
  }

  def pow(sym1: Symbol, sym2: Symbol): Symbol = sym1 ** sym2
  def pow[V](sym: Symbol, number: V): Symbol = sym ** number
  def pow[V](number: V, sym: Symbol): Symbol = sym.withScalar("_RPowerScalar", number)

  def max(left: Symbol, right: Symbol): Symbol = left.withSymbol("_Maximum", right)
  def max[V](left: Symbol, right: V): Symbol = left.withScalar("_MaximumScalar", right)
  def max[V](left: V, right: Symbol): Symbol = right.withScalar("_MaximumScalar", left)
  def min(left: Symbol, right: Symbol): Symbol = left.withSymbol("_Minimum", right)
  def min[V](left: Symbol, right: V): Symbol = left.withScalar("_MinimumScalar", right)
  def min[V](left: V, right: Symbol): Symbol = right.withScalar("_MinimumScalar", left)

  def equal(left: Symbol, right: Symbol): Symbol = left.withSymbol("_equal", right)
  def equal[V](left: Symbol, right: V): Symbol = left.withScalar("_equal_scalar", right)
  def equal[V](left: V, right: Symbol): Symbol = right.withScalar("_equal_scalar", left)
  def notEqual(left: Symbol, right: Symbol): Symbol = left.withSymbol("_not_equal", right)
  def notEqual[V](left: Symbol, right: V): Symbol = left.withScalar("_not_equal_scalar", right)
  def notEqual[V](left: V, right: Symbol): Symbol = right.withScalar("_not_equal_scalar", left)

  def greater(left: Symbol, right: Symbol): Symbol = left > right
  def greater[V](left: Symbol, right: V): Symbol = left > right
  def greaterEqual(left: Symbol, right: Symbol): Symbol = left >= right
  def greaterEqual[V](left: Symbol, right: V): Symbol = left >= right
  def lesser(left: Symbol, right: Symbol): Symbol = left < right
  def lesser[V](left: Symbol, right: V): Symbol = left < right
  def lesserEqual(left: Symbol, right: Symbol): Symbol = left <= right
  def lesserEqual[V](left: Symbol, right: V): Symbol = left <= right

  def createFromListedSymbols(
      operator: String,
      name: String = null,
      attr: Map[String, String] = null
  )(
      symbols: Array[Symbol],
      paramKwargs: Map[String, String] = null
  ): Symbol = Operators.compose(operator, name, attr, symbols.toList, paramKwargs)

  def createFromListedSymbolsNoCheck(
      operator: String,
      name: String = null,
      attr: Map[String, String] = null
  )(
      symbols: Array[Symbol],
      kwargs: Map[String, Any] = null
  ): Symbol = Operators.compose(operator, name, attr, symbols.toList, kwargs)

  def createFromNamedSymbols(
      operator: String,
      name: String = null,
      attr: Map[String, String] = null
  )(
      symbols: Map[String, Symbol],
      paramKwargs: Map[String, String] = null
  ): Symbol =
    Operators.compose(operator, name, attr, Nil, orEmpty[String, Any](paramKwargs) ++ symbols)

  def createFromNamedSymbolsNoCheck(
      operator: String,
      name: String = null,
      attr: Map[String, String] = null
  )(
      kwargs: Map[String, Any]
  ): Symbol = Operators.compose(operator, name, attr, Nil, kwargs)

  private def lists[A, B](
      found: ebbnet.Inferred[A]
  )(convert: A => B): (IndexedSeq[B], IndexedSeq[B], IndexedSeq[B]) = {
    def converted(list: java.util.List[A]) =
      if (found.isComplete) vector(list).map(convert) else null
    (converted(found.arguments), converted(found.outputs), converted(found.auxiliaryStates))
  }
}

/** Makes the graph for a bucket of inputs, such as the sentences of one length. */
trait SymbolGenerator {
  def generate(key: AnyRef): Symbol
}
