package org.apache.mxnet

import java.util.{Collections, IdentityHashMap}
import scala.annotation.varargs

/** Lists the arrays that are made inside `withScope`, except the one that it returns. */
class NDArrayCollector private (disposes: Boolean) {
  private val arrays = Collections.newSetFromMap(new IdentityHashMap[NDArray, java.lang.Boolean])

  def size: Int = arrays.size
  def foreach(f: NDArray => Unit): Unit = arrays.forEach(array => f(array))
  def clear(): Unit = arrays.clear()

  def withScope[T](codeBlock: => T): T =
    try {
      val result = NDArrayCollector.innermost.during(Some(this))(codeBlock)
      NativeResource.foreachIn(result)(arrays.remove(_))
      result
    } finally
      if (disposes) {
        foreach(_.dispose())
        clear()
      }
}

object NDArrayCollector {
  private val innermost = new Ambient[Option[NDArrayCollector]](None)

  /** A collector that disposes its arrays at the end of `withScope`. */
  def auto(): NDArrayCollector = new NDArrayCollector(true)
  def manual(): NDArrayCollector = new NDArrayCollector(false)

  @varargs def collect(ndArray: NDArray*): Unit =
    innermost.value.foreach(collector => ndArray.foreach(collector.arrays.add))

  private[mxnet] def suspended[A](body: => A): A = innermost.during(None)(body)
}
