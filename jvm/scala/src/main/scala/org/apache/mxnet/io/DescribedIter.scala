package org.apache.mxnet
package io

import scala.collection.immutable.ListMap

/** An iterator whose shapes by name follow from its descriptions. */
private[mxnet] abstract class DescribedIter extends DataIter {
  def provideData: ListMap[String, Shape] = DataDesc.shapes(provideDataDesc)
  def provideLabel: ListMap[String, Shape] = DataDesc.shapes(provideLabelDesc)

  protected def requireNext(): Unit =
    if (!hasNext) throw new NoSuchElementException("the pass has ended. Call reset")
}

/** An iterator that passes on the batches of others. */
private[mxnet] abstract class RelayIter extends DescribedIter {
  private var waiting = Option.empty[DataBatch]
  private var latest = Option.empty[DataBatch]

  /** The next batch, or none at the end of a pass. */
  protected def fetch(): Option[DataBatch]
  protected def restart(): Unit

  def hasNext: Boolean = {
    if (waiting.isEmpty) {
      waiting = fetch()
      latest = waiting.orElse(latest)
    }
    waiting.nonEmpty
  }

  override def next(): DataBatch = {
    requireNext()
    waiting = None
    current
  }

  def reset(): Unit = {
    waiting = None
    restart()
  }

  def getData(): IndexedSeq[NDArray] = current.data
  def getLabel(): IndexedSeq[NDArray] = current.label
  def getIndex(): IndexedSeq[Long] = current.index
  def getPad(): Int = current.pad

  private def current = latest.getOrElse(throw new NoSuchElementException("no batch has been read"))
}
