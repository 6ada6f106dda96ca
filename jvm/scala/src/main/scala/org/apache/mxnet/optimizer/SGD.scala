package org.apache.mxnet
package optimizer

/** Gradient descent, with momentum and weight decay. */
class SGD(
    val learningRate: Float = 0.01f,
    momentum: Float = 0.0f,
    wd: Float = 0.0001f,
    clipGradient: Float = 0f,
    lrScheduler: LRScheduler = null
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {

  /** As in MXNet, the state belongs to no scope. */
  override def createState(index: Int, weight: NDArray): AnyRef =
    if (momentum == 0) null else org.ebbnet.Scope.outside(() => zerosLike(weight))

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit =
    state match {
      case velocity: NDArray =>
        fused("sgd_mom_update", weight, grad, velocity)(
          "lr" -> nextRate(index),
          "wd" -> getWd(index, wd),
          "momentum" -> momentum
        )
      // As in MXNet's Scala package, without momentum every parameter decays, and biases too.
      case _ => fused("sgd_update", weight, grad)("lr" -> nextRate(index), "wd" -> wd)
    }
}

/** Gradient descent with Nesterov's momentum. */
class NAG(
    val learningRate: Float = 0.01f,
    momentum: Float = 0.0f,
    wd: Float = 0.0001f,
    clipGradient: Float = 0f,
    lrScheduler: LRScheduler = null
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {
  override def createState(index: Int, weight: NDArray): AnyRef =
    if (momentum == 0) null else zerosLike(weight)

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit =
    state match {
      case velocity: NDArray =>
        step {
          val slope = prepared(grad) += weight * getWd(index, wd)
          (velocity *= momentum) += slope
          weight -= (slope += velocity * momentum) * nextRate(index)
        }
      case _ => fused("sgd_update", weight, grad)("lr" -> nextRate(index), "wd" -> wd)
    }
}

/** Gradient descent that makes up for late gradients, by how far the weight has moved. */
class DCASGD(
    val learningRate: Float = 0.01f,
    momentum: Float = 0.0f,
    lamda: Float = 0.04f,
    wd: Float = 0.0f,
    clipGradient: Float = 0f,
    lrScheduler: LRScheduler = null
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {
  override def createState(index: Int, weight: NDArray): (NDArray, NDArray) =
    (if (momentum == 0) null else zerosLike(weight), weight.copy())

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = step {
    val (velocity, before) = state.asInstanceOf[(NDArray, NDArray)]
    val slope = prepared(grad)
    val change =
      (slope + weight * getWd(index, wd) + slope * slope * (weight - before) * lamda) * -nextRate(
        index
      )
    before.set(weight)
    weight += (if (velocity == null) change else (velocity *= momentum) += change)
  }
}

/** Langevin dynamics: half a step of descent, and noise whose variance is the rate. */
class SGLD(
    val learningRate: Float = 0.01f,
    rescaleGradient: Float = 1.0f,
    wd: Float = 0.0001f,
    clipGradient: Float = 0f,
    lrScheduler: LRScheduler = null
) extends ArrayOptimizer(learningRate, lrScheduler, clipGradient) {
  setRescaleGrad(rescaleGradient)

  override def createState(index: Int, weight: NDArray): AnyRef = null

  override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = step {
    val rate = nextRate(index)
    fused("sgd_update", weight, grad)("lr" -> rate / 2, "wd" -> wd)
    weight += Random.normal(0f, math.sqrt(rate.toDouble).toFloat, out = zerosLike(weight))
  }
}
