package org.apache.mxnet

import scala.collection.mutable

/** A rule that changes a weight by its gradient. Weights are known by index and perhaps by name. */
abstract class Optimizer extends Serializable {
  protected var rescaleGrad: Float = 1
  protected var idx2name: Map[Int, String] = null
  protected val lrMult, wdMult = mutable.Map.empty[Either[Int, String], Float]
  protected val indexUpdateCount: mutable.Map[Int, Int] = mutable.Map.empty
  protected var numUpdate: Int = 0
  @transient protected var symbol: Symbol = null

  /** Whether weight decay is confined to `weightSet`. */
  protected var specialized: Boolean = false
  protected val weightSet: mutable.Set[Int] = mutable.Set.empty

  def createState(index: Int, weight: NDArray): AnyRef
  def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit
  def serializeState(state: AnyRef): Array[Byte]
  def deserializeState(bytes: Array[Byte]): AnyRef
  def disposeState(state: AnyRef): Unit

  def setRescaleGrad(rescaleGrad: Float): Unit = this.rescaleGrad = rescaleGrad
  def setLrMult(argsLrMult: Map[Either[Int, String], Float]): Unit = lrMult ++= argsLrMult
  def setWdMult(argsWdMult: Map[Either[Int, String], Float]): Unit = wdMult ++= argsWdMult
  def setLrScale(lrScale: Map[Int, Float]): Unit = for ((i, scale) <- lrScale)
    lrMult(Left(i)) = scale

  /** Confines weight decay to the parameters whose names end in "weight". */
  def setArgNames(argNames: Seq[String]): Unit = for (names <- Option(argNames)) {
    val parameters = names.filterNot(_.matches(".*(data|label)"))
    weightSet ++= parameters.indices.filter(parameters(_).endsWith("weight"))
    specialized = true
  }

  /** Names the weights, and turns decay off for all but those that end in _weight or _gamma. */
  def setIdx2Name(paramIdx2Name: Map[Int, String]): Unit = {
    idx2name = paramIdx2Name
    for (name <- Bridge.orEmpty(idx2name).values if !name.matches(".*_(weight|gamma)"))
      wdMult(Right(name)) = 0
  }

  /** Takes the multipliers from the attributes of a graph's variables. */
  def setSymbol(sym: Symbol): Unit = {
    symbol = sym
    for (graph <- Option(sym); (name, attributes) <- graph.attrMap()) {
      attributes.get("__lr_mult__").foreach(text => lrMult(Right(name)) = text.toFloat)
      attributes.get("__wd_mult__").foreach(text => wdMult(Right(name)) = text.toFloat)
    }
  }

  protected def updateCount(index: Int): Unit = {
    indexUpdateCount(index) = indexUpdateCount.getOrElse(index, 0) + 1
    numUpdate = numUpdate max indexUpdateCount(index)
  }

  protected def getLr(index: Int, lr: Float): Float = lr * multiplier(lrMult, index)

  protected def getWd(index: Int, wd: Float): Float =
    if (specialized && !weightSet(index)) 0 else wd * multiplier(wdMult, index)

  private def multiplier(table: mutable.Map[Either[Int, String], Float], index: Int): Float = {
    def byName = Bridge.orEmpty(idx2name).get(index).flatMap(name => table.get(Right(name)))
    table.get(Left(index)).orElse(byName).getOrElse(1f)
  }
}

object Optimizer {

  /** Applies the optimizer, and keeps its state for each weight until disposed. */
  def getUpdater(optimizer: Optimizer): MXKVStoreUpdater = new OptimizerUpdater(optimizer)
}
