package org.apache.mxnet

import scala.language.implicitConversions

/** Lets one method take a `Float`, a `Double` or an `Int` at its own precision. */
object MX_PRIMITIVES {
  trait MX_PRIMITIVE_TYPE extends Ordered[MX_PRIMITIVE_TYPE] {
    private[mxnet] def number: Number
    def unary_- : MX_PRIMITIVE_TYPE

    override def toString: String = number.toString
    override def compare(that: MX_PRIMITIVE_TYPE): Int =
      java.lang.Double.compare(number.doubleValue, that.number.doubleValue)
  }

  class MX_FLOAT(val data: Float) extends MX_PRIMITIVE_TYPE {
    private[mxnet] def number: Number = Float.box(data)
    def unary_- : MX_PRIMITIVE_TYPE = new MX_FLOAT(-data)
  }

  class MX_Double(val data: Double) extends MX_PRIMITIVE_TYPE {
    private[mxnet] def number: Number = Double.box(data)
    def unary_- : MX_PRIMITIVE_TYPE = new MX_Double(-data)
  }

  trait MXPrimitiveOrdering extends Ordering[MX_PRIMITIVE_TYPE] {
    def compare(x: MX_PRIMITIVE_TYPE, y: MX_PRIMITIVE_TYPE): Int = x.compare(y)
  }

  implicit object MX_PRIMITIVE_TYPE extends MXPrimitiveOrdering

  implicit def IntToMX_Float(d: Int): MX_FLOAT = new MX_FLOAT(d.toFloat)
  implicit def FloatToMX_Float(d: Float): MX_FLOAT = new MX_FLOAT(d)
  implicit def DoubleToMX_Double(d: Double): MX_Double = new MX_Double(d)
  implicit def MX_FloatToFloat(d: MX_FLOAT): Float = d.data
  implicit def MX_DoubleToDouble(d: MX_Double): Double = d.data

  def isValidMxPrimitiveType(num: Any): Boolean =
    num.isInstanceOf[Float] || num.isInstanceOf[Double]
}

/** Evidence that a distribution's parameters are numbers, or arrays of them. */
class NDArrayOrScalar[T](val isScalar: Boolean)

object NDArrayOrScalar {
  def apply[T](implicit ev: NDArrayOrScalar[T]): NDArrayOrScalar[T] = ev

  implicit val NDArrayWitness: NDArrayOrScalar[NDArray] = new NDArrayOrScalar(false)
  implicit val FloatWitness: NDArrayOrScalar[Float] = new NDArrayOrScalar(true)
  implicit val IntWitness: NDArrayOrScalar[Int] = new NDArrayOrScalar(true)
}

/** Evidence that a distribution's parameters are numbers, or symbols. */
class SymbolOrScalar[T](val isScalar: Boolean)

object SymbolOrScalar {
  def apply[T](implicit ev: SymbolOrScalar[T]): SymbolOrScalar[T] = ev

  implicit val SymbolWitness: SymbolOrScalar[Symbol] = new SymbolOrScalar(false)
  implicit val FloatWitness: SymbolOrScalar[Float] = new SymbolOrScalar(true)
  implicit val IntWitness: SymbolOrScalar[Int] = new SymbolOrScalar(true)
}
