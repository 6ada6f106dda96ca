package org.apache.mxnet
package module

import org.apache.mxnet.optimizer.SGD

/** The choices of `fit`. */
class FitParams extends Settings[FitParams] {
  private[module] var starter: Initializer = new Uniform(0.01f)
  private[module] var startWeights, startStates: Map[String, NDArray] = null
  private[module] var allowsMissing, rebinds, reinitializes = false
  private[module] var firstEpoch = 0
  private[module] var rule: Optimizer = new SGD()
  private[module] var storeType = "local"
  private[module] var trainingMetric: EvalMetric = new Accuracy
  private[module] var scoringMetric = Option.empty[EvalMetric]
  private[module] var watcher = Option.empty[Monitor]
  private[module] var afterEpoch = Option.empty[EpochEndCallback]
  private[module] var afterBatch, afterScoredBatch, afterScoring = Option.empty[BatchEndCallback]

  def setInitializer(initializer: Initializer): FitParams = after { starter = defined(initializer) }
  def setArgParams(argParams: Map[String, NDArray]): FitParams = after { startWeights = argParams }
  def setAuxParams(auxParams: Map[String, NDArray]): FitParams = after { startStates = auxParams }
  def setAllowMissing(allowMissing: Boolean): FitParams = after { allowsMissing = allowMissing }
  def setForceRebind(forceRebind: Boolean): FitParams = after { rebinds = forceRebind }
  def setForceInit(forceInit: Boolean): FitParams = after { reinitializes = forceInit }
  def setOptimizer(optimizer: Optimizer): FitParams = after { rule = defined(optimizer) }
  def setKVStore(kvStore: String): FitParams = after { storeType = defined(kvStore) }
  def setEvalMetric(evalMetric: EvalMetric): FitParams = after {
    trainingMetric = defined(evalMetric)
  }
  def setValidationMetric(metric: EvalMetric): FitParams = after { scoringMetric = Option(metric) }
  def setMonitor(monitor: Monitor): FitParams = after { watcher = Option(monitor) }

  def setBeginEpoch(beginEpoch: Int): FitParams = after {
    require(beginEpoch >= 0, s"beginEpoch is $beginEpoch")
    firstEpoch = beginEpoch
  }

  def setEpochEndCallback(epochEndCallback: EpochEndCallback): FitParams = after {
    afterEpoch = Option(epochEndCallback)
  }
  def setBatchEndCallback(batchEndCallback: BatchEndCallback): FitParams = after {
    afterBatch = Option(batchEndCallback)
  }
  def setEvalEndCallback(evalEndCallback: BatchEndCallback): FitParams = after {
    afterScoring = Option(evalEndCallback)
  }
  def setEvalBatchEndCallback(evalBatchEndCallback: BatchEndCallback): FitParams =
    after { afterScoredBatch = Option(evalBatchEndCallback) }

  private def defined[A](choice: A): A = {
    require(choice != null, "this choice cannot be null")
    choice
  }
}
