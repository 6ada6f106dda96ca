package org.apache.mxnet

/** Gives a parameter its first value, by how its name ends. */
abstract class Initializer {
  def apply(name: String, arr: NDArray): Unit = name match {
    case s"upsampling$_" => initBilinear(name, arr)
    case s"${_}weight"   => initWeight(name, arr)
    case s"${_}bias"     => initBias(name, arr)
    case s"${_}gamma"    => initGamma(name, arr)
    case s"${_}beta"     => initBeta(name, arr)
    // As in MXNet's Scala package, a moving variance starts at 0.
    case _ if name.matches(".*moving_(mean|var|avg)") => initZero(name, arr)
    case _                                            => initDefault(name, arr)
  }

  protected def initWeight(name: String, arr: NDArray): Unit
  protected def initGamma(name: String, arr: NDArray): Unit = arr.set(1f)
  protected def initBeta(name: String, arr: NDArray): Unit = arr.set(0f)
  protected def initBias(name: String, arr: NDArray): Unit = arr.set(0f)
  protected def initZero(name: String, arr: NDArray): Unit = arr.set(0f)

  protected def initDefault(name: String, arr: NDArray): Unit =
    throw new IllegalArgumentException(
      s"'$name' does not end in weight, bias, gamma or beta. If it is an input, name it as one"
    )

  /** Each kernel is the product of two tents. */
  protected def initBilinear(name: String, arr: NDArray): Unit = {
    val (height, width) = (arr.shape(2), arr.shape(3))
    val half = width / 2f
    val peak = (width - 1 - half % 2) / width
    def tent(position: Int) = 1 - math.abs(position / half - peak)
    arr.set(Array.tabulate(arr.size)(i => tent(i % width) * tent(i / width % height)))
  }
}

class Uniform(protected val scale: Float = 0.07f) extends Initializer {
  override def initWeight(name: String, arr: NDArray): Unit =
    Random.uniform(-scale, scale, out = arr)
}

class Normal(protected val sigma: Float = 0.01f) extends Initializer {
  override def initWeight(name: String, arr: NDArray): Unit = Random.normal(0f, sigma, out = arr)
}

/** Draws at a scale of the square root of `magnitude` over the fan: "in", "out" or their "avg". */
class Xavier(
    protected val rndType: String = "uniform",
    protected val factorType: String = "avg",
    protected val magnitude: Float = 3
) extends Initializer {
  override def initWeight(name: String, arr: NDArray): Unit = {
    // As in MXNet's Scala package, the kernel's area counts towards the fan in alone.
    val (in, out) = (arr.shape.drop(1).product.toFloat, arr.shape.head.toFloat)
    val fans = Map("in" -> in, "out" -> out, "avg" -> (in + out) / 2)
    require(fans.contains(factorType), s"factorType is in, out or avg, not $factorType")
    require(
      rndType == "uniform" || rndType == "gaussian",
      s"rndType is uniform or gaussian, not $rndType"
    )
    val scale = math.sqrt((magnitude / fans(factorType)).toDouble).toFloat
    (if (rndType == "uniform") new Uniform(scale) else new Normal(scale)).apply("weight", arr)
  }
}

/** Uses the initializer of the first regular expression that is found in the name. */
class Mixed(protected val patterns: List[String], protected val initializers: List[Initializer])
    extends Initializer {
  require(patterns.length == initializers.length, "each initializer needs one pattern")

  override def apply(name: String, arr: NDArray): Unit = {
    val chosen = patterns.indexWhere(_.r.unanchored.matches(name))
    require(chosen >= 0, s"no pattern matches '$name'. End the list with .*")
    initializers(chosen)(name, arr)
  }

  override def initWeight(name: String, arr: NDArray): Unit = apply(name, arr)
}
