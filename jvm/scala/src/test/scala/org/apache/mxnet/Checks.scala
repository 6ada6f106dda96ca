package org.apache.mxnet

import org.ebbnet.Memory
import org.junit.jupiter.api.Assertions.{assertArrayEquals, assertEquals, assertThrows}
import scala.reflect.ClassTag

/** What the tests share. */
object Checks {
  def handles: Long = Memory.statistics.getLiveHandles

  def vector(values: Float*): NDArray = NDArray.array(values.toArray, Shape(values.length))
  def matrix(columns: Int)(values: Float*): NDArray =
    NDArray.array(values.toArray, Shape(values.length / columns, columns))
  def batch(data: NDArray, labels: NDArray*): DataBatch =
    new DataBatch(Vector(data), labels.toVector, null, 0)

  def same[A](expected: A, actual: A): Unit = assertEquals(expected: Any, actual: Any)
  def holds(array: NDArray)(expected: Float*): Unit =
    assertArrayEquals(expected.toArray, array.toArray, 1e-5f)

  def fails[E <: Throwable](body: => Any)(implicit kind: ClassTag[E]): String =
    assertThrows(kind.runtimeClass.asInstanceOf[Class[E]], () => { body; () }).getMessage

  /** The body must dispose all that it makes. */
  def leavesNothing(body: => Unit): Unit = {
    val before = handles
    body
    same(before, handles)
  }

  /** Closing a scope must free all that the body makes. */
  def scoped(body: => Unit): Unit = leavesNothing(ResourceScope.using()(body))

  def dense(units: Int): Symbol =
    Symbol.api.FullyConnected(Some(Symbol.Variable("data")), num_hidden = units, name = "fc")

  def classifier: Symbol = Symbol.SoftmaxOutput("softmax")(dense(2))()
}
