package org.apache.mxnet
package io

/** Makes a pass `reSize` batches long, and starts the source again whenever it ends. */
class ResizeIter(dataIter: DataIter, reSize: Int, resetInternal: Boolean = true) extends RelayIter {
  private var remaining = reSize

  def batchSize: Int = dataIter.batchSize
  def provideDataDesc: IndexedSeq[DataDesc] = dataIter.provideDataDesc
  def provideLabelDesc: IndexedSeq[DataDesc] = dataIter.provideLabelDesc

  protected def fetch(): Option[DataBatch] = Option.when(remaining > 0) {
    remaining -= 1
    if (!dataIter.hasNext) dataIter.reset()
    dataIter.next()
  }

  protected def restart(): Unit = {
    remaining = reSize
    if (resetInternal) dataIter.reset()
  }
}
