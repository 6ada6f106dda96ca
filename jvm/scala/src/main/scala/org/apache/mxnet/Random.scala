package org.apache.mxnet

/** Draws random numbers into `out`, or into a new array of the shape. */
object Random {
  def seed(seedState: Int): Unit = org.ebbnet.Ebbnet.seed(seedState)

  def uniform(
      low: Float,
      high: Float,
      shape: Shape = null,
      ctx: Context = null,
      out: NDArray = null
  ): NDArray =
    draw("_random_uniform", shape, ctx, out)("low" -> low, "high" -> high)

  def normal(
      loc: Float,
      scale: Float,
      shape: Shape = null,
      ctx: Context = null,
      out: NDArray = null
  ): NDArray =
    draw("_random_normal", shape, ctx, out)("loc" -> loc, "scale" -> scale)

  private def draw(operator: String, shape: Shape, ctx: Context, out: NDArray)(
      parameters: (String, Any)*
  ): NDArray = ResourceScope.using() {
    require(
      if (out == null) shape != null else shape == null && ctx == null,
      "give either out, or a shape and perhaps a context"
    )
    val target = if (out == null) NDArray.empty(shape, ctx) else out
    val placement =
      Map[String, Any]("shape" -> target.shape, "dtype" -> target.dtype, "out" -> target)
    Operators.invoke(operator, Nil, placement ++ parameters).head
  }
}
