package org.apache.mxnet

import org.apache.mxnet.MX_PRIMITIVES.MX_PRIMITIVE_TYPE
import scala.language.implicitConversions

/** The infix operators of an array, and of an operator's first result. */
trait NDArrayArithmetic {
  private[mxnet] def operand: NDArray

  def +(other: NDArray): NDArray = Operators("_plus", operand, other)()
  def +(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_plus_scalar", other)
  def +=(other: NDArray): NDArray = inPlace("_plus", other)
  def +=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_plus_scalar", other)

  def -(other: NDArray): NDArray = Operators("_minus", operand, other)()
  def -(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_minus_scalar", other)
  def -=(other: NDArray): NDArray = inPlace("_minus", other)
  def -=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_minus_scalar", other)

  def *(other: NDArray): NDArray = Operators("_mul", operand, other)()
  def *(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_mul_scalar", other)
  def *=(other: NDArray): NDArray = inPlace("_mul", other)
  def *=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_mul_scalar", other)

  def /(other: NDArray): NDArray = Operators("_div", operand, other)()
  def /(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_div_scalar", other)
  def /=(other: NDArray): NDArray = inPlace("_div", other)
  def /=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_div_scalar", other)

  def %(other: NDArray): NDArray = Operators("_mod", operand, other)()
  def %(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_mod_scalar", other)
  def %=(other: NDArray): NDArray = inPlace("_mod", other)
  def %=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_mod_scalar", other)

  def **(other: NDArray): NDArray = Operators("_power", operand, other)()
  def **(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_power_scalar", other)
  def **=(other: NDArray): NDArray = inPlace("_power", other)
  def **=(other: MX_PRIMITIVE_TYPE): NDArray = inPlace("_power_scalar", other)

  def >(other: NDArray): NDArray = Operators("broadcast_greater", operand, other)()
  def >(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_greater_scalar", other)
  def >=(other: NDArray): NDArray = Operators("broadcast_greater_equal", operand, other)()
  def >=(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_greater_equal_scalar", other)
  def <(other: NDArray): NDArray = Operators("broadcast_lesser", operand, other)()
  def <(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_lesser_scalar", other)
  def <=(other: NDArray): NDArray = Operators("broadcast_lesser_equal", operand, other)()
  def <=(other: MX_PRIMITIVE_TYPE): NDArray = withScalar("_lesser_equal_scalar", other)

  def unary_- : NDArray = Operators("negative", operand)()

  private[mxnet] def withScalar(operator: String, scalar: MX_PRIMITIVE_TYPE): NDArray =
    Operators(operator, operand)("scalar" -> scalar)

  private def inPlace(operator: String, other: Any): NDArray =
    Operators.invoke(operator, List(operand, other), Map("out" -> operand.forWriting)).head
}

/** The results of an operator. It stands for the first wherever an array is wanted. */
class NDArrayFuncReturn(private[mxnet] val arr: Array[NDArray]) extends NDArrayArithmetic {
  private[mxnet] def operand: NDArray = head

  /** Null if there are fewer results. */
  def apply(i: Int): NDArray = arr.lift(i).orNull
  def head: NDArray = apply(0)

  def get: NDArray = {
    require(arr.length == 1, s"the operator has ${arr.length} results, not one")
    head
  }

  def dispose(): Unit = arr.foreach(_.dispose())
  override def toString: String = arr.mkString("\n")
}

object NDArrayFuncReturn {
  implicit def firstResult(results: NDArrayFuncReturn): NDArray = results.head
}

/** A number on the left of an array. */
class NDArrayConversions(val value: MX_PRIMITIVE_TYPE) {
  def +(other: NDArrayArithmetic): NDArray = other.withScalar("_plus_scalar", value)
  def -(other: NDArrayArithmetic): NDArray = other.withScalar("_rminus_scalar", value)
  def *(other: NDArrayArithmetic): NDArray = other.withScalar("_mul_scalar", value)
  def /(other: NDArrayArithmetic): NDArray = other.withScalar("_rdiv_scalar", value)
  def **(other: NDArrayArithmetic): NDArray = other.withScalar("_rpower_scalar", value)
  def >(other: NDArrayArithmetic): NDArray = other.withScalar("_lesser_scalar", value)
  def >=(other: NDArrayArithmetic): NDArray = other.withScalar("_lesser_equal_scalar", value)
  def <(other: NDArrayArithmetic): NDArray = other.withScalar("_greater_scalar", value)
  def <=(other: NDArrayArithmetic): NDArray = other.withScalar("_greater_equal_scalar", value)
}

object NDArrayConversions {
  implicit def int2Scalar(x: Int): NDArrayConversions = new NDArrayConversions(x)
  implicit def float2Scalar(x: Float): NDArrayConversions = new NDArrayConversions(x)
  implicit def double2Scalar(x: Double): NDArrayConversions = new NDArrayConversions(x)
}
