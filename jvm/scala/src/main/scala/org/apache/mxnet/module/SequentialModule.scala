package org.apache.mxnet
package module

/** A chain of modules, each of which reads the outputs of the one before. They stay their makers'
  * to dispose.
  */
class SequentialModule extends BaseModule {
  import SequentialModule.Link

  private var links = Vector.empty[Link]

  /** "take_labels" gives the module the labels. "auto_wiring" renames its inputs to its own names.
    */
  def add(module: BaseModule, kwargs: (String, Boolean)*): SequentialModule = {
    val flags = kwargs.toMap
    for (key <- flags.keySet - "take_labels" - "auto_wiring")
      throw new IllegalArgumentException(s"a link has take_labels and auto_wiring, but no $key")
    links :+= Link(
      module,
      flags.getOrElse("take_labels", false),
      flags.getOrElse("auto_wiring", false)
    )
    binded = false
    paramsInitialized = false
    optimizerInitialized = false
    this
  }

  override def dataNames: IndexedSeq[String] = modules.take(1).flatMap(_.dataNames)
  override def outputNames: IndexedSeq[String] = modules.takeRight(1).flatMap(_.outputNames)
  override def dataShapes: IndexedSeq[DataDesc] = first.dataShapes
  override def labelShapes: IndexedSeq[DataDesc] =
    links.find(_.takesLabels).map(_.module.labelShapes).orNull
  override def outputShapes: IndexedSeq[(String, Shape)] = last.outputShapes

  // As in MXNet, these describe the last module's inputs.
  def outputDesc: IndexedSeq[DataDesc] = last.dataShapes

  override def bind(
      dataShapes: IndexedSeq[DataDesc],
      labelShapes: Option[IndexedSeq[DataDesc]],
      forTraining: Boolean,
      inputsNeedGrad: Boolean,
      forceRebind: Boolean,
      sharedModule: Option[BaseModule],
      gradReq: String
  ): Unit = if (due("bind", binded, forceRebind)) {
    require(links.nonEmpty, "add a module first")
    require(sharedModule.isEmpty, "a SequentialModule cannot share another module")
    links.foldLeft(dataShapes) { case (offered, Link(module, takesLabels, rewires)) =>
      require(
        !rewires || module.dataNames.length == offered.length,
        s"cannot wire $offered to ${module.dataNames}"
      )
      val inputs =
        if (rewires) offered.lazyZip(module.dataNames).map((desc, name) => desc.copy(name = name))
        else offered
      val passesBack = inputsNeedGrad || forTraining && (module ne modules.head)
      module.bind(
        inputs,
        labelShapes.filter(_ => takesLabels),
        forTraining,
        passesBack,
        forceRebind,
        None,
        gradReq
      )
      module.outputShapes.map { case (name, shape) => DataDesc(name, shape) }
    }
    binded = true
  }

  override def initParams(
      initializer: Initializer,
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowMissing: Boolean,
      forceInit: Boolean,
      allowExtra: Boolean
  ): Unit = {
    requireBound()
    modules.foreach(
      _.initParams(initializer, argParams, auxParams, allowMissing, forceInit, allowExtra)
    )
    val names =
      modules.map(_.getParams).flatMap { case (weights, states) => weights.keys ++ states.keys }
    val repeated = names.diff(names.distinct)
    require(repeated.isEmpty, s"several modules have ${repeated.mkString(", ")}")
    paramsInitialized = true
  }

  override def getParams: (Map[String, NDArray], Map[String, NDArray]) = {
    val (weights, states) = modules.map(_.getParams).unzip
    (weights.flatten.toMap, states.flatten.toMap)
  }

  override def initOptimizer(
      kvstore: String,
      optimizer: Optimizer,
      resetOptimizer: Boolean,
      forceInit: Boolean
  ): Unit = {
    modules.foreach(_.initOptimizer(kvstore, optimizer, resetOptimizer, forceInit))
    optimizerInitialized = true
  }

  override def forward(dataBatch: DataBatch, isTrain: Option[Boolean]): Unit =
    ResourceScope.using() {
      import dataBatch.{bucketKey, index, label, pad}
      first.forward(dataBatch, isTrain)
      for ((before, module) <- modules.zip(modules.tail))
        module.forward(
          new DataBatch(before.getOutputsMerged(), label, index, pad, bucketKey),
          isTrain
        )
    }

  override def backward(outGrads: Array[NDArray]): Unit = ResourceScope.using() {
    last.backward(outGrads)
    for ((module, following) <- modules.zip(modules.tail).reverse)
      module.backward(following.getInputGradsMerged().toArray)
  }

  override def updateMetric(evalMetric: EvalMetric, labels: IndexedSeq[NDArray]): Unit =
    links.filter(_.takesLabels).foreach(_.module.updateMetric(evalMetric, labels))

  override def update(): Unit = modules.foreach(_.update())
  override def installMonitor(monitor: Monitor): Unit = modules.foreach(_.installMonitor(monitor))
  override def getOutputs(): IndexedSeq[IndexedSeq[NDArray]] = last.getOutputs()
  override def getOutputsMerged(): IndexedSeq[NDArray] = last.getOutputsMerged()
  override def getInputGrads(): IndexedSeq[IndexedSeq[NDArray]] = first.getInputGrads()
  override def getInputGradsMerged(): IndexedSeq[NDArray] = first.getInputGradsMerged()

  private def modules: Vector[BaseModule] = links.map(_.module)
  private def first: BaseModule = boundModules.head
  private def last: BaseModule = boundModules.last

  private def boundModules: Vector[BaseModule] = {
    requireBound()
    modules
  }
}

private object SequentialModule {
  final case class Link(module: BaseModule, takesLabels: Boolean, rewires: Boolean)
}
