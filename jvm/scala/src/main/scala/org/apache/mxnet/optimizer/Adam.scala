package org.apache.mxnet
package optimizer

/** Adam. Weight decay is apart from the moments, and `beta1` shrinks by `decayFactor` each step. */
class Adam(
    val learningRate: Float = 0.002f,
    beta1: Float = 0.9f,
    beta2: Float = 0.999f,
    epsilon: Float = 1e-8f,
    decayFactor: Float = 1 - 1e-8f,
    wd: Float = 0.0f,
    clipGradient: Float = 0f,
    lrScheduler: LRScheduler = null
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {

  // As in MXNet's Scala package, one clock serves all weights, and ticks with the newest of them.
  protected var timeFirstIndex: Option[Int] = None
  protected var time: Int = 0

  override def createState(index: Int, weight: NDArray): (NDArray, NDArray) = {
    timeFirstIndex = None
    (zerosLike(weight), zerosLike(weight))
  }

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = {
    time = timeFirstIndex.fold(0)(clock => if (clock == index) time + 1 else time)
    timeFirstIndex = timeFirstIndex.orElse(Some(index))
    def power(base: Float, exponent: Int) = math.pow(base.toDouble, exponent.toDouble)

    val (mean, variance) = state.asInstanceOf[(NDArray, NDArray)]
    val rate = nextRate(index)
    val decay = getWd(index, wd)
    if (decay > 0) weight *= 1 - rate.toDouble * decay
    fused("adam_update", weight, grad, mean, variance)(
      "lr" -> rate * math.sqrt(1 - power(beta2, time + 1)) / (1 - power(beta1, time + 1)),
      "beta1" -> beta1 * power(decayFactor, time),
      "beta2" -> beta2,
      "epsilon" -> epsilon
    )
  }
}

/** Divides each step by the root of all the squared gradients so far. */
class AdaGrad(
    val learningRate: Float = 0.05f,
    rescaleGradient: Float = 1.0f,
    epsilon: Float = 1e-7f,
    wd: Float = 0.0f
) extends ArrayOptimizer(learningRate, null, 0) {
  override def createState(index: Int, weight: NDArray): NDArray = zerosLike(weight)

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = step {
    // As in MXNet's Scala package, setRescaleGrad does not reach this.
    val slope = grad * rescaleGradient
    val squares = state.asInstanceOf[NDArray] += slope * slope
    weight -= (slope / NDArray.sqrt(squares + epsilon) + weight * wd) * nextRate(index)
  }
}

/** Scales each step by the ratio of recent steps to recent gradients, so it has no rate. */
class AdaDelta(
    rho: Float = 0.05f,
    rescaleGradient: Float = 1.0f,
    epsilon: Float = 1e-8f,
    wd: Float = 0.0f,
    clipGradient: Float = 0f
) extends ArrayOptimizer(1, null, clipGradient) {
  setRescaleGrad(rescaleGradient)

  override def createState(index: Int, weight: NDArray): (NDArray, NDArray) =
    (zerosLike(weight), zerosLike(weight))

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = step {
    val (slopes, changes) = state.asInstanceOf[(NDArray, NDArray)]
    val slope = prepared(grad)
    (slopes *= rho) += slope * slope * (1 - rho)
    val change = NDArray.sqrt((changes + epsilon) / (slopes + epsilon)) * slope
    (changes *= rho) += change * change * (1 - rho)
    (weight *= 1 - wd) -= change
  }
}

/** Graves's centred RMSProp, in which `gamma2` is the momentum. */
class RMSProp(
    val learningRate: Float = 0.002f,
    rescaleGradient: Float = 1.0f,
    gamma1: Float = 0.95f,
    gamma2: Float = 0.9f,
    wd: Float = 0.0f,
    lrScheduler: LRScheduler = null,
    clipGradient: Float = 0f
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {
  setRescaleGrad(rescaleGradient)

  override def createState(index: Int, weight: NDArray): (NDArray, NDArray, NDArray) =
    (zerosLike(weight), zerosLike(weight), zerosLike(weight))

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = step {
    val (square, mean, velocity) = state.asInstanceOf[(NDArray, NDArray, NDArray)]
    val slope = prepared(grad)
    (square *= gamma1) += slope * slope * (1 - gamma1)
    (mean *= gamma1) += slope * (1 - gamma1)
    val descent = slope / NDArray.sqrt(square - mean * mean + 1e-4f) + weight * getWd(index, wd)
    weight += ((velocity *= gamma2) -= descent * nextRate(index))
  }
}
