package org.apache.mxnet

import org.apache.mxnet.Bridge.orEmpty
import org.apache.mxnet.Model.Arrays
import org.apache.mxnet.module.{BucketingModule, Module}
import org.apache.mxnet.optimizer.SGD
import org.slf4j.{Logger, LoggerFactory}

/** MXNet's older way to train and predict. It runs on a module. An epoch has `epochSize` batches,
  * or is one pass if that is -1.
  */
class FeedForward private (source: Either[Symbol, SymbolGenerator], plan: FeedForward.Plan)
    extends Holder {
  def this(
      symbol: Symbol,
      ctx: Array[Context] = Array(Context.cpu()),
      numEpoch: Int = -1,
      epochSize: Int = -1,
      optimizer: Optimizer = new SGD(),
      initializer: Initializer = new Uniform(0.01f),
      batchSize: Int = 128,
      argParams: Map[String, NDArray] = null,
      auxParams: Map[String, NDArray] = null,
      allowExtraParams: Boolean = false,
      beginEpoch: Int = 0
  ) = this(
    Left(symbol),
    FeedForward.Plan(
      ctx,
      beginEpoch,
      numEpoch,
      epochSize,
      optimizer,
      initializer,
      argParams,
      auxParams
    )
  )

  def this(
      symbol: SymbolGenerator,
      ctx: Array[Context],
      numEpoch: Int,
      epochSize: Int,
      optimizer: Optimizer,
      initializer: Initializer,
      batchSize: Int,
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowExtraParams: Boolean,
      beginEpoch: Int
  ) = this(
    Right(symbol),
    FeedForward.Plan(
      ctx,
      beginEpoch,
      numEpoch,
      epochSize,
      optimizer,
      initializer,
      argParams,
      auxParams
    )
  )

  val logger: Logger = FeedForward.DefaultLogger
  val beginEpoch: Int = plan.firstEpoch
  val epochSize: Int = plan.epochSize

  private var graph: Symbol = source.left.toOption.map(symbol => part(symbol.share())).orNull
  private var weights: Arrays = shared(plan.weights)
  private var states: Arrays = shared(plan.states)
  private var monitor = Option.empty[Monitor]

  def getArgParams: Map[String, NDArray] = weights
  def getAuxParams: Map[String, NDArray] = states
  def setMonitor(m: Monitor): Unit = monitor = Option(m)
  def unsetMonitor(): Unit = monitor = None

  def save(prefix: String, epoch: Int = plan.lastEpoch): Unit = {
    require(epoch >= 0, s"the epoch is $epoch")
    Model.saveCheckpoint(prefix, epoch, graph, weights, states)
  }

  /** Each output, joined over the batches, for the caller to dispose. */
  def predict(data: DataIter, numBatch: Int = -1): Array[NDArray] = {
    requireLive()
    val module = new Module(graph, data.provideDataDesc.map(_.name), null, plan.contexts.take(1))
    try {
      module.bind(data.provideDataDesc, forTraining = false)
      module.initParams(null, weights, states, allowMissing = true)
      module.predict(data, numBatch).toArray
    } finally module.dispose()
  }

  def fit(trainData: DataIter, evalData: DataIter): Unit = fit(trainData, evalData, new Accuracy)
  def fit(trainData: DataIter, evalData: DataIter, evalMetric: EvalMetric): Unit =
    fit(trainData, evalData, evalMetric, "local")
  def fit(trainData: DataIter, evalData: DataIter, kvStore: KVStore): Unit =
    fit(trainData, evalData, new Accuracy, kvStore)

  def fit(
      trainData: DataIter,
      evalData: DataIter,
      evalMetric: EvalMetric,
      kvStoreType: String
  ): Unit =
    fit(trainData, evalData, evalMetric, kvStoreType, null, null)

  def fit(trainData: DataIter, evalData: DataIter, evalMetric: EvalMetric, kvStore: KVStore): Unit =
    fit(trainData, evalData, evalMetric, kvStore, null, null)

  def fit(
      trainData: DataIter,
      evalData: DataIter,
      evalMetric: EvalMetric,
      kvStoreType: String,
      epochEndCallback: EpochEndCallback,
      batchEndCallback: BatchEndCallback
  ): Unit =
    fit(
      trainData,
      evalData,
      evalMetric,
      kvStoreType,
      epochEndCallback,
      batchEndCallback,
      logger,
      null
    )

  def fit(
      trainData: DataIter,
      evalData: DataIter,
      evalMetric: EvalMetric,
      kvStore: KVStore,
      epochEndCallback: EpochEndCallback,
      batchEndCallback: BatchEndCallback
  ): Unit =
    fit(trainData, evalData, evalMetric, kvStore, epochEndCallback, batchEndCallback, logger, null)

  def fit(
      trainData: DataIter,
      evalData: DataIter,
      evalMetric: EvalMetric,
      kv: KVStore,
      epochEndCallback: EpochEndCallback,
      batchEndCallback: BatchEndCallback,
      logger: Logger,
      workLoadList: Seq[Float]
  ): Unit =
    fit(
      trainData,
      evalData,
      evalMetric,
      Option(kv).fold("local")(_.`type`),
      epochEndCallback,
      batchEndCallback,
      logger,
      workLoadList
    )

  def fit(
      trainData: DataIter,
      evalData: DataIter,
      evalMetric: EvalMetric,
      kvStoreType: String,
      epochEndCallback: EpochEndCallback,
      batchEndCallback: BatchEndCallback,
      logger: Logger,
      workLoadList: Seq[Float]
  ): Unit = ResourceScope.using() {
    val module =
      trainee(trainData, kvStoreType, Option(workLoadList).filter(_.nonEmpty).map(_.toVector))
    for (epoch <- beginEpoch until plan.lastEpoch) ResourceScope.using() {
      val began = System.nanoTime
      evalMetric.reset()
      trainData.reset()
      // As in MXNet, batches are left to the epoch's scope: an iterator may hand one out again.
      val batches = if (epochSize < 0) trainData else new io.ResizeIter(trainData, epochSize)
      for ((batch, number) <- batches.zipWithIndex) {
        module.train(batch, evalMetric, monitor)
        Option(batchEndCallback).foreach(_.invoke(epoch, number + 1, evalMetric))
      }
      evalMetric.log(logger, s"Epoch[$epoch] Train")
      logger.info(s"Epoch[$epoch] Time cost=${(System.nanoTime - began) / 1000000}")
      for (data <- Option(evalData)) {
        evalMetric.reset()
        data.reset()
        for (batch <- data) {
          module.forward(batch, false)
          module.updateMetric(evalMetric, batch.label)
        }
        evalMetric.log(logger, s"Epoch[$epoch] Validation")
      }
      // This writes to the arrays that `weights` and `states` share.
      module.getParams
      Option(epochEndCallback).foreach(_.invoke(epoch, graph, weights, states))
    }
  }

  private def trainee(
      data: DataIter,
      storeType: String,
      workLoads: Option[IndexedSeq[Float]]
  ): BucketingModule = {
    val labels = orEmpty(data.provideLabelDesc)
    def network(key: AnyRef) =
      (
        source.fold(_ => graph, _.generate(key)),
        data.provideDataDesc.map(_.name),
        labels.map(_.name)
      )
    val module = new BucketingModule(network, data.defaultBucketKey, plan.contexts, workLoads)
    if (graph == null) graph = part(module.getSymbol.share())
    module.bind(data.provideDataDesc, Some(labels))
    module.initParams(plan.initializer, weights, states, allowMissing = true)
    plan.optimizer.setArgNames(
      graph.listArguments().diff(data.provideDataDesc.map(_.name) ++ labels.map(_.name))
    )
    plan.optimizer.setSymbol(graph)
    module.initOptimizer(storeType, plan.optimizer)
    monitor.foreach(module.installMonitor)
    val (firstWeights, firstStates) = module.getParams
    weights = shared(firstWeights)
    states = shared(firstStates)
    module
  }

  private def shared(arrays: Arrays): Arrays =
    if (arrays == null) null else part(arrays.map { case (name, array) => name -> array.share() })
}

object FeedForward {
  private val DefaultLogger = LoggerFactory.getLogger(classOf[FeedForward])

  private final case class Plan(
      contexts: Array[Context] = Array(Context.cpu()),
      firstEpoch: Int = 0,
      lastEpoch: Int = -1,
      epochSize: Int = -1,
      optimizer: Optimizer = new SGD(),
      initializer: Initializer = new Uniform(0.01f),
      weights: Arrays = null,
      states: Arrays = null
  )

  def load(
      prefix: String,
      epoch: Int,
      ctx: Array[Context] = Array(Context.cpu()),
      numEpoch: Int = -1,
      epochSize: Int = -1,
      optimizer: Optimizer = new SGD(),
      initializer: Initializer = new Uniform(0.01f),
      batchSize: Int = 128,
      allowExtraParams: Boolean = false
  ): FeedForward = ResourceScope.using() {
    val (symbol, weights, states) = Model.loadCheckpoint(prefix, epoch)
    new FeedForward(
      symbol,
      ctx,
      numEpoch,
      epochSize,
      optimizer,
      initializer,
      batchSize,
      weights,
      states,
      allowExtraParams,
      epoch
    )
  }

  def newBuilder(modelDef: Symbol): Builder = new Builder(Left(modelDef))
  def newBuilder(symGen: SymbolGenerator): Builder = new Builder(Right(symGen))

  class Builder private[FeedForward] (source: Either[Symbol, SymbolGenerator])
      extends Settings[Builder] {
    private var plan = Plan()
    private var training, validation: DataIter = null
    private var scoring: EvalMetric = new Accuracy
    private var storeType = "local"
    private var afterEpoch: EpochEndCallback = null
    private var afterBatch: BatchEndCallback = null
    private var log = DefaultLogger
    private var workLoads: Seq[Float] = Nil

    def setContext(ctx: Array[Context]): Builder = after { plan = plan.copy(contexts = ctx) }
    def setBeginEpoch(beginEpoch: Int): Builder = after {
      plan = plan.copy(firstEpoch = beginEpoch)
    }
    def setNumEpoch(numEpoch: Int): Builder = after { plan = plan.copy(lastEpoch = numEpoch) }
    def setEpochSize(epochSize: Int): Builder = after { plan = plan.copy(epochSize = epochSize) }
    def setOptimizer(opt: Optimizer): Builder = after { plan = plan.copy(optimizer = opt) }
    def setInitializer(initializer: Initializer): Builder = after {
      plan = plan.copy(initializer = initializer)
    }
    def setArgParams(argParams: Map[String, NDArray]): Builder = after {
      plan = plan.copy(weights = argParams)
    }
    def setAuxParams(auxParams: Map[String, NDArray]): Builder = after {
      plan = plan.copy(states = auxParams)
    }
    def setTrainData(trainData: DataIter): Builder = after { training = trainData }
    def setEvalData(evalData: DataIter): Builder = after { validation = evalData }
    def setEvalMetric(metric: EvalMetric): Builder = after { scoring = metric }
    def setKVStore(kv: String): Builder = after { storeType = kv }
    def setKVStore(kv: KVStore): Builder = setKVStore(Option(kv).fold("local")(_.`type`))
    def setEpochEndCallback(epochEndCallback: EpochEndCallback): Builder = after {
      afterEpoch = epochEndCallback
    }
    def setBatchEndCallback(batchEndCallback: BatchEndCallback): Builder = after {
      afterBatch = batchEndCallback
    }
    def setLogger(logger: Logger): Builder = after { log = logger }
    def setWorkLoadList(workLoadList: Seq[Float]): Builder = after { workLoads = workLoadList }

    /** As in MXNet, the iterator's batch size is the one that counts. */
    def setBatchSize(batchSize: Int): Builder = this

    /** Parameters that the graph lacks are always passed over. */
    def setAllowExtraParams(allowExtraParams: Boolean): Builder = this

    /** The model, untrained. */
    def setup(): FeedForward = new FeedForward(source, plan)

    /** The model, trained. */
    def build(): FeedForward = {
      require(training != null, "call setTrainData before build")
      val model = setup()
      model.fit(training, validation, scoring, storeType, afterEpoch, afterBatch, log, workLoads)
      model
    }
  }
}
