package org.apache.mxnet
package module

import org.apache.mxnet.Bridge.orEmpty
import org.apache.mxnet.Model.Arrays
import org.apache.mxnet.optimizer.SGD
import scala.annotation.varargs

/** Runs and trains one graph, with each batch split between the contexts by their work loads. */
class Module(
    symbolVar: Symbol,
    val dataNames: IndexedSeq[String] = IndexedSeq("data"),
    labelNames: IndexedSeq[String] = IndexedSeq("softmax_label"),
    contexts: Array[Context] = Context.cpu(),
    workLoadList: Option[IndexedSeq[Float]] = None,
    fixedParamNames: Option[Set[String]] = None
) extends BaseModule {
  require(symbolVar != null, "the symbol is null")

  private val places = contexts.toVector
  private val workLoads = workLoadList.getOrElse(places.map(_ => 1f))
  require(
    places.nonEmpty && workLoads.length == places.length,
    s"there are ${workLoads.length} work loads for ${places.length} contexts"
  )

  /** The caller may dispose the original. */
  private val graph = part(symbolVar.share())
  private val arguments = graph.listArguments()

  private var bound: Module.Bound = null
  private var data = IndexedSeq.empty[DataDesc]
  private var labels = Option.empty[IndexedSeq[DataDesc]]

  /** The labels' last descriptions, which a batch without labels does not erase. */
  private var knownLabels = IndexedSeq.empty[DataDesc]
  private var training: Module.Training = null

  /** What `loadCheckpoint` has left for `bind` and for `initOptimizer`. */
  private var savedParams: Arrays = Map.empty
  private var savedStatesFile = Option.empty[String]

  override def getSymbol: Symbol = if (symbolVar.isDisposed) graph else symbolVar
  val outputNames: IndexedSeq[String] = graph.listOutputs()
  override def dataShapes: IndexedSeq[DataDesc] = whenBound(data)
  override def labelShapes: IndexedSeq[DataDesc] = whenBound(labels.orNull)
  override def outputShapes: IndexedSeq[(String, Shape)] = whenBound(
    outputNames.zip(bound.replicas.outputShapes)
  )

  override def bind(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]] = None,
      forTraining: Boolean = true,
      inputsNeedGrad: Boolean = false,
      forceRebind: Boolean = false,
      sharedModule: Option[BaseModule] = None,
      gradReq: String = "write"
  ): Unit = if (due("bind", binded, forceRebind)) {
    require(forTraining || !inputsNeedGrad, "inputsNeedGrad needs forTraining")
    val lender = sharedModule.map {
      case module: Module => module.whenReady(module)
      case other => throw new IllegalArgumentException(s"only a Module can be shared, not $other")
    }
    val inputs = checkedInputs(dataShapes, labelShapes)
    val variables =
      graph.variables(DataDesc.shapes(inputs), inputs.map(desc => desc.name -> desc.dtype).toMap)
    val (argumentDescs, states) = variables.splitAt(arguments.length)
    val parameters =
      argumentDescs.filterNot(desc => isInput(desc.name) || inputs.exists(_.name == desc.name))
    val learned = parameters.map(_.name).toSet -- fixedParamNames.getOrElse(Nil) ++
      dataShapes.map(_.name).filter(_ => inputsNeedGrad)
    val request = (name: String) => if (forTraining && learned(name)) gradReq else "null"

    val fresh = part {
      val weights =
        new Weights(parameters, states, request(_) != "null", places, lender.map(_.bound.weights))
      if (lender.isEmpty)
        weights.assign(
          if (binded) bound.weights.values.map(copies => copies._1 -> copies._2.head)
          else savedParams
        )
      val replicas = new Replicas(
        graph,
        weights,
        places,
        workLoads,
        request,
        inputs,
        lender.map(_.bound.replicas)
      )
      Module.Bound(weights, replicas, forTraining, inputsNeedGrad)
    }
    NativeResource.foreachIn((bound, savedParams))(_.dispose())
    savedParams = Map.empty
    bound = fresh
    binded = true
    paramsInitialized ||= lender.nonEmpty
    describeInputs(dataShapes, labelShapes)
    lender.filter(_.optimizerInitialized).foreach(borrowOptimizer)
  }

  /** Takes inputs of other shapes from now on, and frees the executors for the old ones. */
  def reshape(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]] = None
  ): Unit = whenBound {
    if (dataShapes != data || labelShapes != labels) {
      val inputs = checkedInputs(dataShapes, labelShapes)
      try bound.replicas.reshape(inputs)
      catch {
        // The graph may not say how its labels follow from its data.
        case _: MXNetError if labelShapes.isEmpty && knownLabels.nonEmpty =>
          val size = inputs.head.shape(inputs.head.batchAxis)
          bound.replicas.reshape(
            inputs ++ knownLabels.map(desc =>
              desc.copy(shape = desc.shape.updated(desc.batchAxis, size))
            )
          )
      }
      describeInputs(dataShapes, labelShapes)
    }
  }

  override def initParams(
      initializer: Initializer = new Uniform(0.01f),
      argParams: Map[String, NDArray] = null,
      auxParams: Map[String, NDArray] = null,
      allowMissing: Boolean = false,
      forceInit: Boolean = false,
      allowExtra: Boolean = false
  ): Unit = if (forceInit || !paramsInitialized) whenBound {
    val weights = bound.weights
    def absent(names: IndexedSeq[String], arrays: Arrays) = {
      val missing = names.filterNot(orEmpty(arrays).contains)
      require(
        allowMissing || arrays == null || missing.isEmpty,
        s"no array was given for ${missing.mkString(", ")}"
      )
      missing
    }
    val toDraw = absent(weights.parameterNames, argParams) ++ absent(weights.stateNames, auxParams)
    weights.assign(orEmpty(argParams) ++ orEmpty(auxParams))
    if (initializer != null) toDraw.foreach(weights.initialize(_, initializer))
    paramsInitialized = true
  }

  override def setParams(
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowMissing: Boolean = false,
      forceInit: Boolean = true,
      allowExtra: Boolean = false
  ): Unit = whenBound {
    // As in MXNet, a name too many is an error only where one too few is not.
    val extra =
      orEmpty(argParams).keySet ++ orEmpty(auxParams).keys -- arguments -- bound.weights.stateNames
    require(
      allowExtra || !allowMissing || extra.isEmpty,
      s"the graph has no ${extra.mkString(", ")}"
    )
    initParams(null, argParams, auxParams, allowMissing, forceInit, allowExtra)
  }

  override def getParams: (Map[String, NDArray], Map[String, NDArray]) = whenReady(
    bound.weights.snapshot()
  )

  override def initOptimizer(
      kvstore: String = "local",
      optimizer: Optimizer = new SGD(),
      resetOptimizer: Boolean = true,
      forceInit: Boolean = false
  ): Unit = if (due("initOptimizer", optimizerInitialized, forceInit)) whenReady {
    val store = Option(kvstore).filter(_.contains("dist")).map(name => part(KVStore.create(name)))
    for (workers <- store; name <- bound.weights.parameterNames ++ bound.weights.stateNames) {
      workers.init(name, bound.weights.values(name).head)
      workers.pull(name, bound.weights.values(name).toArray)
    }
    val keys = bound.weights.parameterNames.zipWithIndex.toMap
    if (resetOptimizer) {
      optimizer.setIdx2Name(keys.map(_.swap))
      optimizer.setRescaleGrad(1f / bound.replicas.batchSize / store.fold(1)(_.numWorkers))
    }
    // The old updater may have been lent, so the collector decides when it goes.
    training = Module.Training(part(Optimizer.getUpdater(optimizer)), keys, store)
    optimizerInitialized = true
    savedStatesFile.foreach(loadOptimizerStates)
    savedStatesFile = None
  }

  /** Uses the other module's optimizer and its states, for as long as that module lives. */
  def borrowOptimizer(sharedModule: Module): Unit = {
    training = sharedModule.trainer
    optimizerInitialized = true
  }

  override def forward(dataBatch: DataBatch, isTrain: Option[Boolean] = None): Unit = whenReady {
    require(
      orEmpty(dataBatch.data).length == data.length,
      s"the batch has ${orEmpty(dataBatch.data).length} arrays for the inputs ${data.map(_.name).mkString(", ")}"
    )
    val trains = isTrain.getOrElse(bound.forTraining)
    val inputs = matched(dataBatch.data, data, dataBatch.provideDataDesc)
    val targets = matched(orEmpty(dataBatch.label), knownLabels, dataBatch.provideLabelDesc)
    require(
      !trains || dataBatch.label != null || knownLabels.isEmpty,
      "a training pass needs labels"
    )
    if (!(inputs ++ targets).map(_._1).forall((data ++ labels.getOrElse(Nil)).contains))
      reshape(inputs.map(_._1), Some(targets.map(_._1)).filter(_.nonEmpty))
    bound.replicas.forward(inputs ++ targets, trains)
  }

  override def backward(outGrads: Array[NDArray] = null): Unit = whenReady {
    require(bound.forTraining, "backward needs a module that is bound with forTraining")
    bound.replicas.backward(if (outGrads == null) Nil else outGrads.toList)
  }

  override def update(): Unit = whenReady {
    val Module.Training(updater, keys, store) = trainer
    val (weights, active) = (bound.weights, bound.replicas.active)
    val learned = weights.parameterNames.filter(weights.gradients.contains)
    def sum(name: String) = ResourceScope.using()(
      Weights.sum(active.map(weights.gradients(name))).asInContext(places.head).share()
    )
    // All are sent before the first is needed, so they travel while the updates run.
    for (workers <- store; name <- learned) {
      workers.push(name, active.map(weights.gradients(name)).toArray)
      workers.pull(name, weights.gradients(name).head)
    }
    for (name <- learned) {
      val total = if (store.isEmpty) sum(name) else weights.gradients(name).head.share()
      try updater.update(keys(name), total, weights.values(name).head)
      finally total.dispose()
      weights.spread(name)
    }
  }

  override def updateMetric(evalMetric: EvalMetric, labels: IndexedSeq[NDArray]): Unit =
    whenBound(bound.replicas.score(evalMetric, labels, knownLabels))

  override def installMonitor(monitor: Monitor): Unit = whenBound(bound.replicas.install(monitor))
  override def getOutputs(): IndexedSeq[IndexedSeq[NDArray]] = whenReady(bound.replicas.outputs)
  override def getOutputsMerged(): IndexedSeq[NDArray] = whenReady(bound.replicas.mergedOutputs)

  override def getInputGrads(): IndexedSeq[IndexedSeq[NDArray]] =
    differentiated.map(desc => bound.replicas.inputGradient(desc.name))

  override def getInputGradsMerged(): IndexedSeq[NDArray] =
    differentiated.map(bound.replicas.mergedInputGradient)

  def saveOptimizerStates(fname: String): Unit = StateFormat.save(fname, trainer.updater)
  def loadOptimizerStates(fname: String): Unit = StateFormat.load(fname, trainer.updater)

  def saveCheckpoint(prefix: String, epoch: Int, saveOptStates: Boolean = false): Unit = {
    val (weights, states) = getParams
    Model.saveCheckpoint(prefix, epoch, graph, weights, states)
    if (saveOptStates) saveOptimizerStates(Model.fileName(prefix, epoch, "states"))
  }

  private def whenBound[A](body: => A): A = synchronized {
    requireBound()
    body
  }

  private def whenReady[A](body: => A): A = synchronized {
    requireParams()
    body
  }

  private def trainer: Module.Training = whenReady {
    require(optimizerInitialized, "call initOptimizer first")
    training
  }

  /** A label is never a weight, though a module for inference does not name it. */
  private def isInput(name: String): Boolean =
    dataNames.contains(name) || orEmpty(labelNames).contains(name) || name.matches("(.*_)?label")

  /** As in MXNet, in the graph's order rather than that of `dataNames`. */
  private def differentiated: IndexedSeq[DataDesc] = whenReady {
    require(bound.inputsNeedGrad, "the module was bound without inputsNeedGrad")
    data.sortBy(desc => arguments.indexOf(desc.name))
  }

  private def checkedInputs(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]]
  ) = {
    require(orEmpty(dataShapes).nonEmpty, "there are no data shapes")
    val inputs = dataShapes ++ labelShapes.getOrElse(Nil)
    for (desc <- inputs if !arguments.contains(desc.name))
      throw new MXNetError(
        s"the graph has no input '${desc.name}'. Its arguments are ${arguments.mkString(", ")}"
      )
    inputs
  }

  private def describeInputs(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]]
  ): Unit = {
    data = dataShapes
    labels = labelShapes
    knownLabels = labelShapes.getOrElse(knownLabels)
  }

  /** Pairs arrays with inputs: by name if the batch names the same ones, and otherwise in order. */
  private def matched(
      arrays: IndexedSeq[NDArray],
      known: IndexedSeq[DataDesc],
      named: IndexedSeq[DataDesc]
  ) = {
    val byName = orEmpty(named).flatMap(desc => known.find(_.name == desc.name))
    (if (byName.length == known.length) byName else known).zip(arrays).map { case (desc, array) =>
      desc.copy(shape = array.shape) -> array
    }
  }
}

object Module {
  private final case class Bound(
      weights: Weights,
      replicas: Replicas,
      forTraining: Boolean,
      inputsNeedGrad: Boolean
  )

  /** `keys` numbers the weights for the updater. */
  private final case class Training(
      updater: MXKVStoreUpdater,
      keys: Map[String, Int],
      store: Option[KVStore]
  )

  /** A module that has the checkpoint's parameters as soon as it is bound. */
  def loadCheckpoint(
      prefix: String,
      epoch: Int,
      loadOptimizerStates: Boolean = false,
      dataNames: IndexedSeq[String] = IndexedSeq("data"),
      labelNames: IndexedSeq[String] = IndexedSeq("softmax_label"),
      contexts: Array[Context] = Context.cpu(),
      workLoadList: Option[IndexedSeq[Float]] = None,
      fixedParamNames: Option[Set[String]] = None
  ): Module = ResourceScope.using() {
    val (symbol, weights, states) = Model.loadCheckpoint(prefix, epoch)
    val module = new Module(symbol, dataNames, labelNames, contexts, workLoadList, fixedParamNames)
    module.savedParams = module.part((weights ++ states).map { case (name, array) =>
      name -> array.share()
    })
    module.savedStatesFile =
      Option.when(loadOptimizerStates)(Model.fileName(prefix, epoch, "states"))
    module.paramsInitialized = true
    module
  }

  class Builder(modelDef: Symbol) extends Settings[Builder] {
    private var inputs = Vector("data")
    private var labels = Vector("softmax_label")
    private var places = Vector(Context.cpu())
    private var loads = Option.empty[IndexedSeq[Float]]
    private var fixed = Option.empty[Set[String]]

    @varargs def setDataNames(name: String*): Builder = after { inputs = name.toVector }
    @varargs def setLabelNames(name: String*): Builder = after {
      labels = Option(name).toVector.flatten
    }
    @varargs def setContext(ctx: Context*): Builder = after { places = ctx.toVector }
    @varargs def setWorkLoadList(workloads: Float*): Builder = after {
      loads = Some(workloads.toVector)
    }
    @varargs def setFixedParamNames(name: String*): Builder = after { fixed = Some(name.toSet) }
    def build(): Module = new Module(modelDef, inputs, labels, places.toArray, loads, fixed)
  }
}
