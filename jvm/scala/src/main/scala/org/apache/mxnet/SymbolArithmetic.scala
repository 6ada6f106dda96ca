package org.apache.mxnet

import scala.language.implicitConversions

/** The infix operators of a symbol. */
trait SymbolArithmetic { self: Symbol =>
  def +(other: Symbol): Symbol = withSymbol("_Plus", other)
  def +[V](other: V): Symbol = withScalar("_PlusScalar", other)
  def -(other: Symbol): Symbol = withSymbol("_Minus", other)
  def -[V](other: V): Symbol = withScalar("_MinusScalar", other)
  def *(other: Symbol): Symbol = withSymbol("_Mul", other)
  def *[V](other: V): Symbol = withScalar("_MulScalar", other)
  def /(other: Symbol): Symbol = withSymbol("_Div", other)
  def /[V](other: V): Symbol = withScalar("_DivScalar", other)
  def %(other: Symbol): Symbol = withSymbol("_Mod", other)
  def %[V](other: V): Symbol = withScalar("_ModScalar", other)
  def **(other: Symbol): Symbol = withSymbol("_Power", other)
  def **[V](other: V): Symbol = withScalar("_PowerScalar", other)

  def >(other: Symbol): Symbol = withSymbol("_greater", other)
  def >[V](other: V): Symbol = withScalar("_greater_scalar", other)
  def >=(other: Symbol): Symbol = withSymbol("_greater_equal", other)
  def >=[V](other: V): Symbol = withScalar("_greater_equal_scalar", other)
  def <(other: Symbol): Symbol = withSymbol("_lesser", other)
  def <[V](other: V): Symbol = withScalar("_lesser_scalar", other)
  def <=(other: Symbol): Symbol = withSymbol("_lesser_equal", other)
  def <=[V](other: V): Symbol = withScalar("_lesser_equal_scalar", other)

  private[mxnet] def withSymbol(operator: String, other: Symbol): Symbol =
    Operators.compose(operator, null, null, List(self, other), null)

  private[mxnet] def withScalar(operator: String, scalar: Any): Symbol =
    Operators.compose(operator, null, null, List(self), Map("scalar" -> scalar))
}

/** A number on the left of a symbol. */
class SymbolConversions[V](val value: V) {
  def +(other: Symbol): Symbol = other.withScalar("_PlusScalar", value)
  def -(other: Symbol): Symbol = other.withScalar("_RMinusScalar", value)
  def *(other: Symbol): Symbol = other.withScalar("_MulScalar", value)
  def /(other: Symbol): Symbol = other.withScalar("_RDivScalar", value)
  def %(other: Symbol): Symbol = other.withScalar("_RModScalar", value)
  def **(other: Symbol): Symbol = other.withScalar("_RPowerScalar", value)
  def >(other: Symbol): Symbol = other.withScalar("_lesser_scalar", value)
  def >=(other: Symbol): Symbol = other.withScalar("_lesser_equal_scalar", value)
  def <(other: Symbol): Symbol = other.withScalar("_greater_scalar", value)
  def <=(other: Symbol): Symbol = other.withScalar("_greater_equal_scalar", value)
}

object SymbolConversions {
  implicit def int2Scalar(x: Int): SymbolConversions[Int] = new SymbolConversions(x)
  implicit def float2Scalar(x: Float): SymbolConversions[Float] = new SymbolConversions(x)
  implicit def double2Scalar(x: Double): SymbolConversions[Double] = new SymbolConversions(x)
}
