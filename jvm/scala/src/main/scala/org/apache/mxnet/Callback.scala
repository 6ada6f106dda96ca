package org.apache.mxnet

import org.slf4j.LoggerFactory

trait BatchEndCallback {
  def invoke(epoch: Int, nBatch: Int, evalMetric: EvalMetric): Unit
}

trait EpochEndCallback {
  def invoke(
      epoch: Int,
      symbol: Symbol,
      argParams: Map[String, NDArray],
      auxStates: Map[String, NDArray]
  ): Unit
}

object Callback {

  /** Logs the speed and the metric every `frequent` batches. */
  class Speedometer(batchSize: Int, frequent: Int = 50) extends BatchEndCallback {
    private val logger = LoggerFactory.getLogger(classOf[Speedometer])
    private var previous = Int.MaxValue
    private var since = (0, 0L)

    override def invoke(epoch: Int, count: Int, evalMetric: EvalMetric): Unit = {
      val now = System.nanoTime
      val restarted = count <= previous
      previous = count
      if (restarted) since = (count, now)
      else if (count % frequent == 0) {
        val speed = 1e9 * (count - since._1) * batchSize / (now - since._2)
        val head = f"Epoch[$epoch] Batch [$count]\tSpeed: $speed%.2f samples/sec"
        if (evalMetric == null) logger.info(head) else evalMetric.log(logger, s"$head\tTrain")
        since = (count, now)
      }
    }
  }
}
