package org.apache.mxnet
package io

import org.apache.mxnet.Bridge.native
import org.ebbnet.{DataIterator, Resource}
import scala.jdk.CollectionConverters._

/** One of the library's readers of files. */
class MXDataIter private (peer: DataIterator, dataName: String, labelName: String)
    extends DescribedIter
    with NativeResource {

  /** What the last advance said, until `next` has taken its batch. */
  private var peeked = Option.empty[Boolean]

  private[mxnet] def resource: Resource = peer

  val provideDataDesc: IndexedSeq[DataDesc] = describe(dataName, getData())
  val provideLabelDesc: IndexedSeq[DataDesc] = describe(labelName, getLabel())
  val batchSize: Int = provideDataDesc.headOption.fold(0)(_.shape.head)
  reset()

  def hasNext: Boolean = {
    if (peeked.isEmpty) peeked = Some(native(peer.advance()))
    peeked.contains(true)
  }

  override def next(): DataBatch = {
    requireNext()
    peeked = None
    super.next()
  }

  def reset(): Unit = {
    native(peer.reset())
    peeked = None
  }

  def getData(): IndexedSeq[NDArray] = Vector(NDArray.adopt(native(peer.data), writable = false))
  def getLabel(): IndexedSeq[NDArray] = Vector(NDArray.adopt(native(peer.label), writable = false))
  def getIndex(): IndexedSeq[Long] = native(peer.indices).toVector
  def getPad(): Int = native(peer.padding)

  private def describe(name: String, arrays: => IndexedSeq[NDArray]): IndexedSeq[DataDesc] =
    ResourceScope.using() {
      if (hasNext) arrays.map(array => DataDesc(name, array.shape, array.dtype)) else Vector.empty
    }
}

private[mxnet] object MXDataIter {
  def open(kind: String, parameters: Map[String, String]): MXDataIter = ResourceScope.using() {
    val peer = native(new DataIterator(kind, (parameters - "data_name" - "label_name").asJava))
    new MXDataIter(
      peer,
      parameters.getOrElse("data_name", "data"),
      parameters.getOrElse("label_name", "label")
    )
  }
}
