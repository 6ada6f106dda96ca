package org.apache.mxnet

import org.apache.mxnet.DType.DType
import org.ebbnet
import scala.jdk.CollectionConverters._

/** An error from the native library. */
class MXNetError(val err: String) extends Exception(err)

/** Translates values and errors between this API and the Java library under it. */
private[mxnet] object Bridge {
  def native[A](call: => A): A =
    try call
    catch {
      case failure: ebbnet.EbbnetException =>
        throw new MXNetError(failure.getMessage).initCause(failure)
    }

  def toJava(shape: Shape): ebbnet.Shape = ebbnet.Shape.of(shape.toVector.map(_.toLong): _*)

  def toJava(dtype: DType): ebbnet.DType = ebbnet.DType.of(dtype.id)

  def toJava(context: Context): ebbnet.Device = {
    val chosen = if (context == null) Context.defaultCtx else context
    ebbnet.Device.of(chosen.deviceTypeid, chosen.deviceId)
  }

  def toJava(shapes: Map[String, Shape]): java.util.Map[String, ebbnet.Shape] =
    shapes.map { case (name, shape) => name -> toJava(shape) }.asJava

  def toScala(shape: ebbnet.Shape): Shape =
    if (shape == null) null else Shape(shape.toArray.toVector.map(Math.toIntExact))

  def toScala(dtype: ebbnet.DType): DType =
    if (dtype == null || dtype.ordinal >= DType.maxId) DType.Unknown else DType(dtype.ordinal)

  def vector[A](list: java.util.List[A]): IndexedSeq[A] = list.asScala.toVector

  def orEmpty[K, V](map: Map[K, V]): Map[K, V] = if (map == null) Map.empty else map

  def orEmpty[A](items: IndexedSeq[A]): IndexedSeq[A] = if (items == null) Vector.empty else items
}
