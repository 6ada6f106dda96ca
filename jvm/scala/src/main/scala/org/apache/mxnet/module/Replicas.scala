package org.apache.mxnet
package module

import org.apache.mxnet.Bridge.orEmpty

/** One executor for each context, each with a share of the batch. A context whose share is empty
  * sits the batch out.
  */
private[module] final class Replicas(
    symbol: Symbol,
    weights: Weights,
    contexts: IndexedSeq[Context],
    workLoads: IndexedSeq[Float],
    request: String => String,
    inputs: IndexedSeq[DataDesc],
    sharing: Option[Replicas]
) extends Holder {
  private var rows = shares(inputs)
  private var monitors = List.empty[Monitor]

  // A context with no share yet is bound to the whole batch.
  private var executors: IndexedSeq[Executor] = contexts.indices.map { i =>
    part(bind(i, if (rows(i).isEmpty) shapes(inputs) else shapes(inputs, rows(i))))
  }

  private val outputAxes: IndexedSeq[Int] = ResourceScope.using() {
    symbol.listOutputs().indices.map(i => DataDesc.getBatchAxis(symbol.get(i).attr("__layout__")))
  }

  def batchSize: Int = rows.last.end

  /** The contexts that work on this batch. */
  def active: IndexedSeq[Int] = rows.indices.filter(rows(_).nonEmpty)

  /** Frees the executors that it replaces. If the shapes do not fit, nothing changes. */
  def reshape(wanted: IndexedSeq[DataDesc]): Unit = {
    val wantedRows = shares(wanted)
    val replaced = part {
      executors.zip(wantedRows).map { case (old, range) =>
        if (range.isEmpty) old else reshaped(old, shapes(wanted, range))
      }
    }
    executors.diff(replaced).foreach(_.dispose())
    executors = replaced
    rows = wantedRows
    monitors.foreach(monitor => executors.foreach(monitor.install))
  }

  def install(monitor: Monitor): Unit = {
    monitors = (monitor :: monitors).distinct
    executors.foreach(monitor.install)
  }

  def forward(arrays: Seq[(DataDesc, NDArray)], training: Boolean): Unit = for (i <- active) {
    ResourceScope.using() {
      for ((desc, array) <- arrays)
        cut(array, desc.batchAxis, i).copyTo(executors(i).argDict(desc.name))
    }
    executors(i).forward(training)
  }

  def backward(headGradients: Seq[NDArray]): Unit = for (i <- active) ResourceScope.using() {
    val own = headGradients.lazyZip(outputAxes).map(cut(_, _, i).asInContext(contexts(i)))
    executors(i).backward(own.toArray)
  }

  def score(metric: EvalMetric, labels: IndexedSeq[NDArray], descs: IndexedSeq[DataDesc]): Unit =
    for (i <- active) {
      val own = ResourceScope.using() {
        orEmpty(labels).zipWithIndex.map { case (label, n) =>
          cut(label, descs.lift(n).fold(0)(_.batchAxis), i)
        }
      }
      try metric.update(own, executors(i).outputs.toVector)
      finally own.filterNot(cutOut => labels.exists(_ eq cutOut)).foreach(_.dispose())
    }

  /** For each output, its part on each active context. */
  def outputs: IndexedSeq[IndexedSeq[NDArray]] = active.map(executors(_).outputs.toVector).transpose

  def mergedOutputs: IndexedSeq[NDArray] = outputs.lazyZip(outputAxes).map(merge)

  def outputShapes: IndexedSeq[Shape] = outputs.lazyZip(outputAxes).map { (parts, axis) =>
    if (parts.length == 1) parts.head.shape
    else parts.head.shape.updated(axis, parts.map(_.shape(axis)).sum)
  }

  /** A view for each active context, so that a caller's dispose does no harm. */
  def inputGradient(name: String): IndexedSeq[NDArray] =
    active.map(executors(_).gradDict(name).share())

  def mergedInputGradient(desc: DataDesc): NDArray =
    ResourceScope.using()(merge(inputGradient(desc.name), desc.batchAxis))

  private def merge(parts: IndexedSeq[NDArray], axis: Int): NDArray = ResourceScope.using() {
    NDArray.concatenate(parts.map(_.asInContext(parts.head.context)), axis, alwaysCopy = false)
  }

  private def cut(array: NDArray, axis: Int, i: Int): NDArray =
    if (rows(i).length == batchSize) array
    else {
      // An output may have several rows for each example.
      val each = math.max(1, array.shape(axis) / batchSize)
      val (begin, end) = (rows(i).start * each, rows(i).end * each)
      if (axis == 0) array.slice(begin, end)
      else Operators("slice_axis", array)("axis" -> axis, "begin" -> begin, "end" -> end)
    }

  private def shares(descs: IndexedSeq[DataDesc]): IndexedSeq[Range] = {
    val size = descs.head.shape(descs.head.batchAxis)
    require(size > 0, s"the batch ${descs.head} is empty")
    require(
      contexts.length == 1 || descs.forall(desc => desc.shape(desc.batchAxis) == size),
      s"inputs that are split between contexts need one batch size: ${descs.mkString(", ")}"
    )
    val starts = workLoads.init.scanLeft(0)((start, load) =>
      math.min(size, start + math.round(load * size / workLoads.sum))
    )
    starts.lazyZip(starts.tail :+ size).map(_ until _)
  }

  private def shapes(descs: IndexedSeq[DataDesc]): Map[String, Shape] =
    descs.map(desc => desc.name -> desc.shape).toMap

  private def shapes(descs: IndexedSeq[DataDesc], range: Range): Map[String, Shape] =
    if (contexts.length == 1) shapes(descs)
    else descs.map(desc => desc.name -> desc.shape.updated(desc.batchAxis, range.length)).toMap

  private def bind(i: Int, inputShapes: Map[String, Shape]): Executor = {
    val variables = symbol.variables(inputShapes, inputs.map(desc => desc.name -> desc.dtype).toMap)
    def arrays(kept: Map[String, IndexedSeq[NDArray]], descs: IndexedSeq[DataDesc]) =
      descs.map(desc => desc.name -> kept.get(desc.name).fold(desc.zeros(contexts(i)))(_(i))).toMap
    val values = arrays(weights.values, variables)
    val gradients =
      arrays(weights.gradients, variables.filter(desc => request(desc.name) != "null"))
    val binding =
      Binding(symbol, contexts(i), values, gradients, symbol.listArguments().map(request), values)
    Executor.owning(binding.bind(sharing = sharing.map(_.executors(i))))
  }

  private def reshaped(old: Executor, inputShapes: Map[String, Shape]): Executor = {
    // Labels that were not given must follow the batch, but no parameter may.
    val executor = old.reshape(partialShaping = true, allowUpSizing = true, inputShapes)
    for (name <- weights.parameterNames) weights.requireShape(name, executor.argDict(name).shape)
    for (name <- weights.stateNames) weights.requireShape(name, executor.auxDict(name).shape)
    executor
  }
}
