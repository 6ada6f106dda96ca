package org.apache.mxnet
package module

import scala.collection.mutable

/** One module for each `bucketKey` that a batch has had. They share their weights, their working
  * memory and their optimizer. `symGen` gives a key's graph, data names and label names.
  */
class BucketingModule(
    symGen: AnyRef => (Symbol, IndexedSeq[String], IndexedSeq[String]),
    defaultBucketKey: AnyRef,
    contexts: Array[Context] = Context.cpu(),
    workLoadList: Option[IndexedSeq[Float]] = None,
    fixedParamNames: Option[Set[String]] = None
) extends BaseModule {
  private val default = create(defaultBucketKey)
  private val others = mutable.Map.empty[AnyRef, Module]
  private var current = default
  private var bindLikeDefault
      : (Module, IndexedSeq[DataDesc], Option[IndexedSeq[DataDesc]]) => Unit = null
  private var monitors = List.empty[Monitor]

  override def getSymbol: Symbol = current.getSymbol
  override def dataNames: IndexedSeq[String] = current.dataNames
  override def outputNames: IndexedSeq[String] = current.outputNames
  override def dataShapes: IndexedSeq[DataDesc] = current.dataShapes
  override def labelShapes: IndexedSeq[DataDesc] = current.labelShapes
  override def outputShapes: IndexedSeq[(String, Shape)] = current.outputShapes

  override def bind(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]],
      forTraining: Boolean,
      inputsNeedGrad: Boolean,
      forceRebind: Boolean,
      sharedModule: Option[BaseModule],
      gradReq: String
  ): Unit = if (due("bind", binded, forceRebind)) {
    require(sharedModule.isEmpty, "a BucketingModule cannot share another module")
    default.bind(dataShapes, labelShapes, forTraining, inputsNeedGrad, forceRebind, None, gradReq)
    bindLikeDefault = _.bind(_, _, forTraining, inputsNeedGrad, false, Some(default), gradReq)
    others.values.foreach(_.dispose())
    others.clear()
    current = default
    binded = true
  }

  /** Makes this key's module the current one, and binds it if it is new. */
  def switchBucket(
      bucketKey: AnyRef,
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]] = None
  ): Unit =
    current = bucket(bucketKey, dataShapes, labelShapes)

  /** Binds the batch's module ahead of its pass. */
  def prepare(dataBatch: DataBatch): Unit = bucketOf(dataBatch)

  override def initParams(
      initializer: Initializer,
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowMissing: Boolean,
      forceInit: Boolean,
      allowExtra: Boolean
  ): Unit = {
    default.initParams(initializer, argParams, auxParams, allowMissing, forceInit, allowExtra)
    paramsInitialized = true
  }

  override def initOptimizer(
      kvstore: String,
      optimizer: Optimizer,
      resetOptimizer: Boolean,
      forceInit: Boolean
  ): Unit = {
    default.initOptimizer(kvstore, optimizer, resetOptimizer, forceInit)
    others.values.foreach(_.borrowOptimizer(default))
    optimizerInitialized = true
  }

  override def installMonitor(monitor: Monitor): Unit = {
    (default :: others.values.toList).foreach(_.installMonitor(monitor))
    monitors = (monitor :: monitors).distinct
  }

  override def forward(dataBatch: DataBatch, isTrain: Option[Boolean]): Unit = {
    current = bucketOf(dataBatch)
    current.forward(dataBatch, isTrain)
  }

  override def backward(outGrads: Array[NDArray]): Unit = current.backward(outGrads)
  override def update(): Unit = current.update()
  override def updateMetric(evalMetric: EvalMetric, labels: IndexedSeq[NDArray]): Unit =
    current.updateMetric(evalMetric, labels)
  override def getParams: (Map[String, NDArray], Map[String, NDArray]) = default.getParams
  override def getOutputs(): IndexedSeq[IndexedSeq[NDArray]] = current.getOutputs()
  override def getOutputsMerged(): IndexedSeq[NDArray] = current.getOutputsMerged()
  override def getInputGrads(): IndexedSeq[IndexedSeq[NDArray]] = current.getInputGrads()
  override def getInputGradsMerged(): IndexedSeq[NDArray] = current.getInputGradsMerged()

  private def bucketOf(batch: DataBatch): Module =
    bucket(batch.bucketKey, batch.provideDataDesc, Option(batch.provideLabelDesc))

  private def bucket(
      key: AnyRef,
      data: IndexedSeq[DataDesc],
      labels: Option[IndexedSeq[DataDesc]]
  ): Module = {
    requireBound()
    if (key == null || key == defaultBucketKey) default
    else
      others.getOrElseUpdate(
        key, {
          val module = create(key)
          bindLikeDefault(module, data, labels)
          monitors.foreach(module.installMonitor)
          module
        }
      )
  }

  /** `symGen` may keep what it makes, so that is not freed before this module is. */
  private def create(key: AnyRef): Module = holding {
    val (symbol, inputs, labels) = symGen(key)
    new Module(symbol, inputs, labels, contexts, workLoadList, fixedParamNames)
  }
}
