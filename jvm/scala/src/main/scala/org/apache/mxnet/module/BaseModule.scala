package org.apache.mxnet
package module

import org.apache.mxnet.optimizer.SGD
import org.slf4j.{Logger, LoggerFactory}
import scala.annotation.varargs

/** A network that is bound, given parameters, and then run or trained. It owns all that it makes,
  * until it is disposed or the scope in which it was constructed closes.
  */
abstract class BaseModule extends Holder {
  private[module] val log: Logger = LoggerFactory.getLogger(getClass)
  private[module] var binded, paramsInitialized, optimizerInitialized = false

  def dataNames: IndexedSeq[String]
  def dataShapes: IndexedSeq[DataDesc]
  def labelShapes: IndexedSeq[DataDesc]
  def outputNames: IndexedSeq[String]
  def outputShapes: IndexedSeq[(String, Shape)]

  /** Null if it is not one graph. */
  def getSymbol: Symbol = null

  def bind(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]] = None,
      forTraining: Boolean = true,
      inputsNeedGrad: Boolean = false,
      forceRebind: Boolean = false,
      sharedModule: Option[BaseModule] = None,
      gradReq: String = "write"
  ): Unit

  @varargs def bind(
      forTraining: Boolean,
      inputsNeedGrad: Boolean,
      forceRebind: Boolean,
      dataShape: DataDesc*
  ): Unit =
    bind(dataShape.toVector, None, forTraining, inputsNeedGrad, forceRebind)

  /** Copies the arrays that are given, and draws the others. */
  def initParams(
      initializer: Initializer = new Uniform(0.01f),
      argParams: Map[String, NDArray] = null,
      auxParams: Map[String, NDArray] = null,
      allowMissing: Boolean = false,
      forceInit: Boolean = false,
      allowExtra: Boolean = false
  ): Unit

  def setParams(
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowMissing: Boolean = false,
      forceInit: Boolean = true,
      allowExtra: Boolean = false
  ): Unit = initParams(null, argParams, auxParams, allowMissing, forceInit, allowExtra)

  /** Copies of the weights and the auxiliary states, which the module owns and writes to again. */
  def getParams: (Map[String, NDArray], Map[String, NDArray])

  def saveParams(fname: String): Unit = {
    val (weights, states) = getParams
    Model.saveParams(fname, weights, states)
  }

  def loadParams(fname: String): Unit = ResourceScope.using() {
    val (weights, states) = Model.loadParams(fname)
    setParams(weights, states)
  }

  def initOptimizer(
      kvstore: String = "local",
      optimizer: Optimizer = new SGD(),
      resetOptimizer: Boolean = true,
      forceInit: Boolean = false
  ): Unit

  def installMonitor(monitor: Monitor): Unit

  /** A batch of other shapes than the last reshapes the module first. */
  def forward(dataBatch: DataBatch, isTrain: Option[Boolean] = None): Unit
  def forward(dataBatch: DataBatch, isTrain: Boolean): Unit = forward(dataBatch, Some(isTrain))
  def backward(outGrads: Array[NDArray] = null): Unit
  def update(): Unit
  def updateMetric(evalMetric: EvalMetric, labels: IndexedSeq[NDArray]): Unit

  def forwardBackward(dataBatch: DataBatch): Unit = {
    forward(dataBatch, true)
    backward()
  }

  /** Each output on each context. The next pass overwrites them, and a reshape disposes them. */
  def getOutputs(): IndexedSeq[IndexedSeq[NDArray]]
  def getOutputsMerged(): IndexedSeq[NDArray]
  def getInputGrads(): IndexedSeq[IndexedSeq[NDArray]]
  def getInputGradsMerged(): IndexedSeq[NDArray]

  /** Copies of the outputs without the padding, for the caller to dispose. Threads take turns. */
  def predict(batch: DataBatch): IndexedSeq[NDArray] = synchronized {
    forward(batch, false)
    ResourceScope.using() {
      getOutputsMerged().map { output =>
        (if (batch.pad == 0) output else output.slice(0, output.shape.head - batch.pad)).copy()
      }
    }
  }

  def predictEveryBatch(
      evalData: DataIter,
      numBatch: Int = -1,
      reset: Boolean = true
  ): IndexedSeq[IndexedSeq[NDArray]] = {
    if (reset) evalData.reset()
    eachBatch(evalData, numBatch)((batch, _) => predict(batch)).toVector
  }

  /** Each output, joined over the batches. */
  def predict(
      evalData: DataIter,
      numBatch: Int = -1,
      reset: Boolean = true
  ): IndexedSeq[NDArray] = {
    val batches = predictEveryBatch(evalData, numBatch, reset)
    try {
      require(
        batches.map(_.length).distinct.length <= 1,
        "the batches differ in their number of outputs"
      )
      batches.transpose.map(NDArray.concatenate(_))
    } finally batches.flatten.foreach(_.dispose())
  }

  def score(
      evalData: DataIter,
      evalMetric: EvalMetric,
      numBatch: Int = Integer.MAX_VALUE,
      batchEndCallback: Option[BatchEndCallback] = None,
      scoreEndCallback: Option[BatchEndCallback] = None,
      reset: Boolean = true,
      epoch: Int = 0
  ): EvalMetric = {
    requireParams()
    if (reset) evalData.reset()
    evalMetric.reset()
    val count = eachBatch(evalData, numBatch) { (batch, number) =>
      forward(batch, false)
      updateMetric(evalMetric, batch.label)
      batchEndCallback.foreach(_.invoke(epoch, number, evalMetric))
    }.size
    scoreEndCallback.foreach(_.invoke(epoch, count, evalMetric))
    evalMetric
  }

  /** Binds and initializes, where that is still to do, and trains until the epoch `numEpoch`. */
  def fit(
      trainData: DataIter,
      evalData: Option[DataIter] = None,
      numEpoch: Int = 1,
      fitParams: FitParams = new FitParams
  ): Unit = {
    import fitParams._
    require(numEpoch > 0, s"numEpoch is $numEpoch")
    if (!binded || rebinds)
      bind(trainData.provideDataDesc, Option(trainData.provideLabelDesc), forceRebind = rebinds)
    watcher.foreach(installMonitor)
    initParams(starter, startWeights, startStates, allowsMissing, reinitializes)
    if (!optimizerInitialized) initOptimizer(storeType, rule)

    for (epoch <- firstEpoch until numEpoch) {
      val began = System.nanoTime
      trainingMetric.reset()
      eachBatch(trainData, -1) { (batch, number) =>
        train(batch, trainingMetric, watcher)
        afterBatch.foreach(_.invoke(epoch, number, trainingMetric))
      }.foreach(identity)
      trainingMetric.log(log, s"Epoch[$epoch] Train")
      log.info(s"Epoch[$epoch] Time cost=${(System.nanoTime - began) / 1000000}")
      for (callback <- afterEpoch) {
        val (weights, states) = getParams
        callback.invoke(epoch, getSymbol, weights, states)
      }
      for (data <- evalData) {
        val metric = scoringMetric.getOrElse(trainingMetric)
        score(data, metric, Int.MaxValue, afterScoredBatch, afterScoring, epoch = epoch)
        metric.log(log, s"Epoch[$epoch] Validation")
      }
      trainData.reset()
    }
  }

  private[mxnet] def train(batch: DataBatch, metric: EvalMetric, monitor: Option[Monitor]): Unit = {
    monitor.foreach(_.tic())
    forwardBackward(batch)
    update()
    updateMetric(metric, batch.label)
    monitor.foreach(_.tocPrint())
  }

  private[module] def requireBound(): Unit = {
    requireLive()
    require(binded, "call bind first")
  }

  private[module] def requireParams(): Unit = {
    requireBound()
    require(paramsInitialized, "call initParams or setParams first")
  }

  /** Whether a step is to be taken. One that was taken before is repeated only by force. */
  private[module] def due(step: String, done: Boolean, forced: Boolean): Boolean = {
    requireLive()
    if (done && !forced) log.warn(s"$step has been called before, so this call is ignored")
    !done || forced
  }

  /** Disposes each batch after its use. A negative limit is none. */
  private def eachBatch[A](data: DataIter, limit: Int)(use: (DataBatch, Int) => A): Iterator[A] =
    Iterator.from(0).takeWhile(number => number != limit && data.hasNext).map { number =>
      val batch = data.next()
      try use(batch, number)
      finally batch.dispose()
    }
}
