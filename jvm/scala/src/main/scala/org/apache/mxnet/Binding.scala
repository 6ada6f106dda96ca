package org.apache.mxnet

import org.apache.mxnet.Bridge.{native, toJava}
import org.ebbnet
import org.ebbnet.GradientRequest
import scala.jdk.CollectionConverters._

/** Lines up what a graph is bound to, which is given in order or by name, with its variables. */
private[mxnet] final case class Binding(
    symbol: Symbol,
    context: Context,
    args: Iterable[Any],
    argsGrad: Iterable[Any],
    gradsReq: Iterable[Any],
    auxStates: Iterable[Any]
) {
  private val names = symbol.listArguments()

  val arguments: IndexedSeq[NDArray] = everyOne("args", args, names)
  val states: IndexedSeq[NDArray] = everyOne("auxStates", auxStates, symbol.listAuxiliaryStates())
  val gradients: IndexedSeq[NDArray] = lineUp("argsGrad", argsGrad, names).map(_.map(array).orNull)

  def bind(
      groups: Map[String, Context] = Map.empty,
      sharing: Option[Executor] = None
  ): ebbnet.Executor = {
    val requests = lineUp("gradsReq", gradsReq, names).map(request).zip(gradients).map {
      case (wanted, gradient) => if (gradient == null) GradientRequest.NONE else wanted
    }
    native {
      ebbnet.Executor
        .builder(symbol.peer, peers(arguments))
        .gradients(peers(gradients), requests.asJava)
        .auxiliaryStates(peers(states))
        .device(toJava(context))
        .groups(groups.map { case (group, place) => group -> toJava(place) }.asJava)
        .sharing(sharing.map(_.peer).orNull)
        .bind()
    }
  }

  private def peers(arrays: Seq[NDArray]) = arrays.map(Option(_).map(_.peer).orNull).asJava

  private def everyOne(what: String, values: Iterable[Any], wanted: IndexedSeq[String]) =
    lineUp(what, values, wanted).zip(wanted).map { case (found, name) =>
      array(found.getOrElse(throw new IllegalArgumentException(s"$what has no array for '$name'")))
    }

  private def lineUp(
      what: String,
      values: Iterable[Any],
      wanted: IndexedSeq[String]
  ): IndexedSeq[Option[Any]] =
    (values: Any) match {
      case null                                                => wanted.map(_ => None)
      case byName: collection.Map[String @unchecked, _]        => wanted.map(byName.get)
      case list: collection.Seq[_] if list.size == wanted.size => list.toVector.map(Option(_))
      case _ =>
        throw new IllegalArgumentException(
          s"$what must be a map, or a sequence for ${wanted.mkString(", ")}"
        )
    }

  private def array(value: Any): NDArray = value match {
    case null                     => null
    case array: NDArrayArithmetic => array.operand
    case other => throw new IllegalArgumentException(s"an NDArray was expected, not $other")
  }

  private def request(value: Option[Any]): GradientRequest = value.getOrElse("null") match {
    case "null"  => GradientRequest.NONE
    case "write" => GradientRequest.WRITE
    case "add"   => GradientRequest.ADD
    case other   => throw new IllegalArgumentException(s"gradReq is null, write or add, not $other")
  }
}
