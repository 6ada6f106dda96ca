package org.apache.mxnet
package optimizer

/** An optimizer whose state is null, an array, or a tuple of arrays. A limit of 0 clips nothing. */
private[mxnet] abstract class ArrayOptimizer(baseRate: Float, schedule: LRScheduler, limit: Float)
    extends Optimizer {
  if (schedule != null) schedule.baseLR = baseRate

  def disposeState(state: AnyRef): Unit = NativeResource.foreachIn(state)(_.dispose())

  def serializeState(state: AnyRef): Array[Byte] = state match {
    case array: NDArray => array.serialize()
    case tuple: Product =>
      val arrays = tuple.productIterator.collect { case array: NDArray => array.serialize() }
      StateFormat.write(arrays.toList)(StateFormat.writeBytes)
    case _ => null
  }

  def deserializeState(bytes: Array[Byte]): AnyRef =
    if (bytes == null) null
    else if (java.nio.ByteBuffer.wrap(bytes).getShort != java.io.ObjectStreamConstants.STREAM_MAGIC)
      NDArray.deserialize(bytes)
    else
      StateFormat.read(bytes)(StateFormat.readBytes).map(NDArray.deserialize) match {
        case List(last)                 => (null, last)
        case List(first, second)        => (first, second)
        case List(first, second, third) => (first, second, third)
        case arrays => throw new IllegalArgumentException(s"no state has ${arrays.length} arrays")
      }

  /** The rate for this update of this weight. */
  private[optimizer] def nextRate(index: Int): Float = {
    val rate = if (schedule == null) baseRate else schedule(numUpdate)
    updateCount(index)
    getLr(index, rate)
  }

  /** A new array of the gradient, rescaled and clipped. */
  private[optimizer] def prepared(grad: NDArray): NDArray =
    if (limit == 0) grad * rescaleGrad else NDArray.clip(grad * rescaleGrad, -limit, limit).head

  /** Runs an update operator, which rescales and clips by itself. */
  private[optimizer] def fused(operator: String, weight: NDArray, others: NDArray*)(
      parameters: (String, Any)*
  ): Unit = {
    val shared = Map[String, Any](
      "rescale_grad" -> rescaleGrad,
      "clip_gradient" -> (if (limit == 0) -1f else limit)
    )
    Operators.invoke(operator, weight +: others, shared ++ parameters + ("out" -> weight))
  }

  /** Frees the arrays that a formula makes on its way. */
  private[optimizer] def step(formula: => Unit): Unit = ResourceScope.using()(formula)

  private[optimizer] def zerosLike(weight: NDArray): NDArray =
    NDArray.zeros(weight.shape, weight.context, weight.dtype)
}
