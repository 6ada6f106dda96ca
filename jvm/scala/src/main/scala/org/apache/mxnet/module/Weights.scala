package org.apache.mxnet
package module

import org.apache.mxnet.Model.Arrays

/** A module's parameters and gradients, with one copy for each context. They outlast a reshape, and
  * are shared with those of another module where that has the name.
  */
private[module] final class Weights(
    parameters: IndexedSeq[DataDesc],
    states: IndexedSeq[DataDesc],
    learned: String => Boolean,
    contexts: IndexedSeq[Context],
    shared: Option[Weights]
) extends Holder {
  private type Copies = Map[String, IndexedSeq[NDArray]]

  val parameterNames: IndexedSeq[String] = parameters.map(_.name)
  val stateNames: IndexedSeq[String] = states.map(_.name)
  val values: Copies = allocate(parameters ++ states, shared.map(_.values))
  val gradients: Copies =
    allocate(parameters.filter(desc => learned(desc.name)), shared.map(_.gradients))

  /** What `snapshot` has handed out. */
  private var handedOut: Arrays = Map.empty

  /** Checks every shape before it copies anything. Names that are not here are passed over. */
  def assign(sources: Arrays): Unit = {
    val known = sources.filter { case (name, _) => values.contains(name) }
    known.foreach { case (name, source) => requireShape(name, source.shape) }
    for ((name, source) <- known; copy <- values(name)) source.copyTo(copy)
  }

  def initialize(name: String, initializer: Initializer): Unit = {
    initializer(name, values(name).head)
    spread(name)
  }

  /** Copies the first context's value to the others. */
  def spread(name: String): Unit = values(name).tail.foreach(values(name).head.copyTo(_))

  def requireShape(name: String, shape: Shape): Unit = {
    val own = values(name).head.shape
    if (shape != own) throw new MXNetError(s"'$name' has the shape $own, and cannot take $shape")
  }

  /** The parameters and the states on the CPU. The next call writes to the same arrays. */
  def snapshot(): (Arrays, Arrays) = {
    handedOut = (parameters ++ states).map { desc =>
      val target =
        handedOut.get(desc.name).filterNot(_.isDisposed).getOrElse(part(desc.zeros(Context.cpu())))
      // Each context's moving averages have seen other examples.
      val copies =
        if (stateNames.contains(desc.name)) values(desc.name) else values(desc.name).take(1)
      ResourceScope.using()(
        desc.name -> target.set(
          if (copies.length == 1) copies.head else Weights.sum(copies) / copies.length
        )
      )
    }.toMap
    (handedOut -- stateNames, handedOut -- parameterNames)
  }

  private def allocate(descs: IndexedSeq[DataDesc], others: Option[Copies]): Copies = holding {
    descs.map { desc =>
      desc.name -> others.flatMap(_.get(desc.name)).fold(contexts.map(desc.zeros)) { copies =>
        require(
          copies.length == contexts.length && copies.head.shape == desc.shape && copies.head.dtype == desc.dtype,
          s"the shared module has ${copies.length} of ${copies.head.shape}, but this needs ${contexts.length} of $desc"
        )
        copies.map(_.share())
      }
    }.toMap
  }
}

private[module] object Weights {

  /** The sum on the first array's context, which is that array itself if it is alone. */
  def sum(copies: Seq[NDArray]): NDArray =
    copies.reduce((total, copy) => total + copy.asInContext(total.context))
}
