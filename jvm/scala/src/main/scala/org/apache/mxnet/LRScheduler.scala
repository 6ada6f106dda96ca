package org.apache.mxnet

import org.slf4j.LoggerFactory

/** Gives the learning rate after a number of updates. An optimizer sets `baseLR` to its own. */
abstract class LRScheduler(var baseLR: Float = 0.01f) {
  def apply(numUpdate: Int): Float
}

/** Multiplies the rate by `factor` every `step` updates. */
class FactorScheduler(protected var step: Int, protected var factor: Float) extends LRScheduler {
  require(
    step > 0 && factor < 1,
    s"the step ($step) must be positive, and the factor ($factor) under 1"
  )

  /** The update at which the rate last fell. */
  protected var count: Int = 0

  def apply(numUpdate: Int): Float = {
    if (numUpdate - count > step) {
      baseLR *= factor
      count += step
      LoggerFactory
        .getLogger(classOf[FactorScheduler])
        .info(s"Update $numUpdate: the learning rate is now $baseLR")
    }
    baseLR
  }
}
