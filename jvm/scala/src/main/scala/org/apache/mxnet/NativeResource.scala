package org.apache.mxnet

import org.ebbnet.Resource

/** Holds native memory until it is disposed, its [[ResourceScope]] closes, or it is unreachable.
  * Use after that throws `IllegalStateException`, and a second `dispose` does nothing.
  */
trait NativeResource extends AutoCloseable {
  private[mxnet] def resource: Resource

  def isDisposed: Boolean = resource.isClosed
  def dispose(): Unit = resource.close()
  override def close(): Unit = dispose()
}

private[mxnet] object NativeResource {

  /** Visits the resources in a value, through collections, arrays, tuples and batches. */
  def foreachIn(value: Any)(visit: NativeResource => Unit): Unit = value match {
    case resource: NativeResource   => visit(resource)
    case results: NDArrayFuncReturn => results.arr.foreach(visit)
    case batch: DataBatch           => foreachIn((batch.data, batch.label))(visit)
    case items: Iterable[_]         => items.foreach(foreachIn(_)(visit))
    case items: Array[AnyRef]       => items.foreach(foreachIn(_)(visit))
    case product: Product           => product.productIterator.foreach(foreachIn(_)(visit))
    case _                          =>
  }
}

/** A resource that consists of others. They end with it, whatever scope is open when it makes them.
  */
private[mxnet] trait Holder extends NativeResource {
  private[mxnet] val resource: Resource = new Holder.Parts

  /** Owns all that the body makes on this thread. */
  private[mxnet] def holding[A](body: => A): A = {
    requireLive()
    resource.capture(() => NDArrayCollector.suspended(body))
  }

  /** Owns what the body returns. The rest that it makes is freed, and so is all if it fails. */
  private[mxnet] def part[A](body: => A): A = holding(ResourceScope.using()(body))

  private[mxnet] def requireLive(): Unit =
    if (isDisposed) throw new IllegalStateException(s"${getClass.getName} was used after dispose")
}

private[mxnet] object Holder {
  final class Parts extends Resource
}
