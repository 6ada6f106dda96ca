package org.apache.mxnet

import org.apache.mxnet.Bridge.{native, orEmpty, toJava, vector}
import org.ebbnet
import scala.jdk.CollectionConverters._

/** A graph that is bound to arrays. Disposing it frees the arrays that it made, and no others. */
class Executor private[mxnet] (
    private[mxnet] val peer: ebbnet.Executor,
    val argArrays: Array[NDArray],
    val gradArrays: Array[NDArray],
    val auxArrays: Array[NDArray]
) extends NativeResource {
  private var latest = Array.empty[NDArray]

  private[mxnet] def resource: ebbnet.Resource = peer

  lazy val argDict: Map[String, NDArray] = vector(peer.argumentNames).zip(argArrays).toMap
  lazy val auxDict: Map[String, NDArray] = vector(peer.auxiliaryStateNames).zip(auxArrays).toMap

  /** As in MXNet, an argument without a gradient maps to null. */
  lazy val gradDict: Map[String, NDArray] = vector(peer.argumentNames).zip(gradArrays).toMap

  /** The arrays that every forward pass writes to. One that was disposed is replaced. */
  def outputs: Array[NDArray] = synchronized {
    if (latest.isEmpty || !isDisposed && latest.exists(_.isDisposed))
      latest = Executor.wrap(native(peer.outputs))
    latest
  }

  /** Copies the arrays to the arguments of those names first. */
  def forward(isTrain: Boolean, kwargs: (String, NDArray)*): Unit = {
    copyParamsFrom(kwargs.toMap)
    native(peer.forward(isTrain))
  }
  def forward(): Unit = forward(false)

  def backward(outGrads: Array[NDArray]): Unit = native(
    peer.backward(outGrads.toList.map(_.peer).asJava)
  )
  def backward(outGrad: NDArray): Unit = backward(Array(outGrad))
  def backward(): Unit = backward(Array.empty[NDArray])

  /** A new executor that shares this one's weights. Either may be disposed first. */
  def reshape(
      partialShaping: Boolean = false,
      allowUpSizing: Boolean = false,
      kwargs: Map[String, Shape]
  ): Executor =
    Executor.owning(native(peer.reshape(toJava(kwargs), partialShaping, allowUpSizing)))

  def copyParamsFrom(
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray],
      allowExtraParams: Boolean = false
  ): Unit = {
    def pairs(sources: Map[String, NDArray], targets: => Map[String, NDArray]) =
      orEmpty(sources).toList.flatMap { case (name, source) =>
        require(allowExtraParams || targets.contains(name), s"the graph has no variable '$name'")
        targets.get(name).map(source -> _)
      }
    (pairs(argParams, argDict) ++ pairs(auxParams, auxDict)).foreach { case (from, to) =>
      from.copyTo(to)
    }
  }
  def copyParamsFrom(argParams: Map[String, NDArray], allowExtraParams: Boolean): Unit =
    copyParamsFrom(argParams, null, allowExtraParams)
  def copyParamsFrom(argParams: Map[String, NDArray]): Unit = copyParamsFrom(argParams, null, false)

  def setMonitorCallback(callback: MXMonitorCallback): Unit =
    native(peer.monitor((name, array) => callback.invoke(name, new NDArray(array, false))))

  def debugStr: String = native(peer.describe)
}

object Executor {
  private[mxnet] def owning(peer: ebbnet.Executor): Executor =
    new Executor(peer, wrap(peer.arguments), wrap(peer.gradients), wrap(peer.auxiliaryStates))

  private def wrap(arrays: java.util.List[ebbnet.NDArray]): Array[NDArray] =
    NDArrayCollector.suspended(vector(arrays).map(Option(_).map(NDArray.adopt(_)).orNull).toArray)
}
