package org.apache.mxnet

import scala.collection.mutable
import scala.language.implicitConversions

/** The extents of an array, outermost first. */
class Shape(dims: Iterable[Int]) extends Serializable {
  private val extents = dims.toVector

  def this(dims: Int*) = this(dims: Iterable[Int])

  def apply(dim: Int): Int = extents(dim)
  def get(dim: Int): Int = extents(dim)
  def head: Int = extents.head

  /** The number of axes, as `length` is. `product` is the number of elements. */
  def size: Int = extents.length
  def length: Int = extents.length
  def product: Int = extents.foldLeft(1)((count, extent) => Math.multiplyExact(count, extent))

  def drop(dim: Int): Shape = Shape(extents.drop(dim))
  def slice(from: Int, end: Int): Shape = Shape(extents.slice(from, end))
  def ++(other: Shape): Shape = Shape(extents ++ other.extents)
  private[mxnet] def updated(axis: Int, extent: Int): Shape = Shape(extents.updated(axis, extent))

  def toVector: Vector[Int] = extents
  def toArray: Array[Int] = extents.toArray

  override def toString(): String = extents.mkString("(", ",", ")")
  override def hashCode(): Int = extents.hashCode
  override def equals(other: Any): Boolean = other match {
    case shape: Shape => shape.extents == extents
    case _            => false
  }
}

object Shape {

  /** Before Scala 2.13, a buffer was a `Seq` and an `IndexedSeq`. */
  implicit def fromBuffer(shapes: mutable.Seq[Shape]): IndexedSeq[Shape] = shapes.toVector

  def apply(dims: Iterable[Int]): Shape = new Shape(dims)
  def apply(dims: Int*): Shape = new Shape(dims: Iterable[Int])
}
