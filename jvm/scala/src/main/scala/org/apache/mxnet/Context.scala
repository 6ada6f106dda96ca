package org.apache.mxnet

import scala.language.implicitConversions

/** Where an array lives and is computed on. */
class Context(deviceTypeName: String, val deviceId: Int = 0) extends Serializable {
  val deviceTypeid: Int = Context.devstr2type(deviceTypeName)

  def this(context: Context) = this(context.deviceType, context.deviceId)

  def deviceType: String = deviceTypeName

  /** Makes this the default of the calling thread while the body runs. */
  def withScope[T](body: => T): T = Context.chosen.during(this)(body)

  override def toString: String = s"$deviceTypeName($deviceId)"
  override def hashCode: Int = 31 * deviceId + deviceTypeid
  override def equals(other: Any): Boolean = other match {
    case context: Context => context.deviceTypeid == deviceTypeid && context.deviceId == deviceId
    case _                => false
  }
}

object Context {
  val devstr2type: Map[String, Int] = Map("cpu" -> 1, "gpu" -> 2, "cpu_pinned" -> 3)
  val devtype2str: Map[Int, String] = devstr2type.map(_.swap)
  private val chosen = new Ambient(cpu())

  def cpu(deviceId: Int = 0): Context = new Context("cpu", deviceId)
  def gpu(deviceId: Int = 0): Context = new Context("gpu", deviceId)
  def defaultCtx: Context = chosen.value

  implicit def ctx2Array(ctx: Context): Array[Context] = Array(ctx)
}
