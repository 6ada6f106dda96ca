package org.apache.mxnet

import org.slf4j.Logger

/** A running mean of how well outputs match labels. */
abstract class EvalMetric(protected val name: String) {
  protected var sumMetric: Double = 0
  protected var numInst: Int = 0

  def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit

  /** The names and the values. */
  def get: (Array[String], Array[Float]) = (Array(name), Array((sumMetric / numInst).toFloat))

  def reset(): Unit = {
    sumMetric = 0
    numInst = 0
  }

  private[mxnet] def tally(sum: Double, count: Int): Unit = {
    sumMetric += sum
    numInst += count
  }

  private[mxnet] def log(logger: Logger, prefix: String): Unit = {
    val (names, values) = get
    names.lazyZip(values).foreach((each, value) => logger.info(s"$prefix-$each=$value"))
  }
}

private[mxnet] object Scoring {

  /** Scores each label with its output, and frees the arrays that this takes. */
  def pairs[A](labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray])(
      score: (NDArray, NDArray) => A
  ): IndexedSeq[A] = {
    require(
      labels.length == preds.length,
      s"there are ${labels.length} labels for ${preds.length} outputs"
    )
    ResourceScope.using()(labels.lazyZip(preds).map(score))
  }

  def zipped(label: NDArray, values: NDArray): IndexedSeq[(Float, Float)] = {
    require(
      label.size == values.size,
      s"a label of shape ${label.shape} does not fit ${values.shape}"
    )
    label.toArray.toVector.zip(values.toArray)
  }

  /** Each label with the class that scored highest. */
  def choices(label: NDArray, scores: NDArray): IndexedSeq[(Float, Float)] =
    zipped(label, Operators("argmax", scores)("axis" -> 1))

  def meanError(label: NDArray, pred: NDArray)(penalty: Double => Double): Double =
    zipped(label, pred).map { case (wanted, found) =>
      penalty(wanted.toDouble - found)
    }.sum / label.size
}

class Accuracy extends EvalMetric("accuracy") {
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    for (choices <- Scoring.pairs(labels, preds)(Scoring.choices))
      tally(choices.count(pair => pair._1 == pair._2).toDouble, choices.length)
}

/** How often the label is among the `topK` highest scores. */
class TopKAccuracy(topK: Int) extends EvalMetric("top_k_accuracy") {
  require(topK > 1, s"topK is $topK. Use Accuracy for the top one")

  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    Scoring.pairs(labels, preds) { (label, pred) =>
      require(
        pred.shape.length == 2 && pred.shape.head == label.size,
        s"a label of shape ${label.shape} does not fit scores of shape ${pred.shape}"
      )
      val k = math.min(topK, pred.shape(1))
      val best = Operators("topk", pred)("k" -> k).toArray.grouped(k)
      tally(
        best.zip(label.toArray).count { case (top, wanted) => top.contains(wanted) }.toDouble,
        label.size
      )
    }
}

/** The mean over batches of the F1 score of the class 1. */
class F1 extends EvalMetric("f1") {
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    for (choices <- Scoring.pairs(labels, preds)(Scoring.choices)) {
      require(choices.map(_._1).distinct.length <= 2, "F1 is for two classes")
      val hits = 2.0 * choices.count(_ == (1f -> 1f))
      val misses = choices.count(pair => pair == (0f -> 1f) || pair == (1f -> 0f))
      tally(if (hits == 0) 0 else hits / (hits + misses), 1)
    }
}

/** The mean over batches of the perplexity. */
class Perplexity(ignoreLabel: Option[Int] = None, axis: Int = -1) extends EvalMetric("Perplexity") {
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit = {
    val picked = Scoring.pairs(labels, preds) { (label, pred) =>
      val rest = pred.shape.updated(Math.floorMod(axis, pred.shape.length), 1)
      require(
        rest.product == label.size,
        s"a label of shape ${label.shape} does not fit ${pred.shape}"
      )
      val indices = label.asInContext(pred.context).reshape(rest)
      Scoring.zipped(label, Operators("pick", pred, indices)("axis" -> axis, "keepdims" -> true))
    }
    val losses = picked.flatten.collect {
      case (label, chance) if !ignoreLabel.contains(label.toInt) =>
        -math.log(math.max(1e-10, chance.toDouble))
    }
    tally(math.exp(losses.sum / losses.length), 1)
  }
}

class MAE extends EvalMetric("mae") {
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    tally(Scoring.pairs(labels, preds)(Scoring.meanError(_, _)(math.abs)).sum, labels.length)
}

class MSE extends EvalMetric("mse") {
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    tally(Scoring.pairs(labels, preds)(Scoring.meanError(_, _)(e => e * e)).sum, labels.length)
}

class RMSE extends EvalMetric("rmse") {
  // As in MXNet, the errors of several outputs add up.
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    tally(Scoring.pairs(labels, preds)(Scoring.meanError(_, _)(e => e * e)).map(math.sqrt).sum, 1)
}

/** The mean of a function of a label and an output. */
class CustomMetric(fEval: (NDArray, NDArray) => Float, name: String) extends EvalMetric(name) {
  // The function may keep what it makes, so it runs in no scope of ours.
  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    for ((label, pred) <- Scoring.pairs(labels, preds)(_ -> _))
      tally(fEval(label, pred).toDouble, 1)
}

class CompositeEvalMetric extends EvalMetric("composite") {
  private var parts = Vector.empty[EvalMetric]

  def add(metric: EvalMetric): Unit = parts :+= metric

  def getMetric(index: Int): EvalMetric = {
    require(parts.isDefinedAt(index), s"there is no metric $index among ${parts.length}")
    parts(index)
  }

  override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    parts.foreach(_.update(labels, preds))

  override def reset(): Unit = parts.foreach(_.reset())

  override def get: (Array[String], Array[Float]) = {
    val (names, values) = parts.map(_.get).unzip
    (names.flatten.toArray, values.flatten.toArray)
  }
}
