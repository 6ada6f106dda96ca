package org.apache.mxnet
package io

import java.util.concurrent.{ExecutionException, FutureTask}
import org.apache.mxnet.Bridge.orEmpty

/** Joins the batches of several iterators, and reads the next ones on other threads. A thread lasts
  * for one read, so a forgotten iterator leaves none behind. The maps rename each one's inputs.
  */
class PrefetchingIter(
    iters: IndexedSeq[DataIter],
    dataNames: IndexedSeq[Map[String, String]] = null,
    labelNames: IndexedSeq[Map[String, String]] = null
) extends RelayIter {
  require(iters.nonEmpty, "there are no iterators to read")

  val provideDataDesc: IndexedSeq[DataDesc] = renamed(_.provideDataDesc, dataNames)
  val provideLabelDesc: IndexedSeq[DataDesc] = renamed(_.provideLabelDesc, labelNames)
  val batchSize: Int = iters.head.batchSize
  private var reads = iters.map(startReading)

  protected def fetch(): Option[DataBatch] = {
    if (reads.isEmpty) throw new IllegalStateException("PrefetchingIter was used after dispose")
    val parts =
      try reads.flatMap(_.get)
      catch { case failure: ExecutionException => throw failure.getCause }
    parts.headOption.map { first =>
      require(
        parts.length == iters.length && parts.forall(_.pad == first.pad),
        "the iterators differ in length"
      )
      reads = iters.map(startReading)
      new DataBatch(
        parts.flatMap(_.data),
        parts.flatMap(part => orEmpty(part.label)),
        first.index,
        first.pad
      )
    }
  }

  protected def restart(): Unit = {
    dispose()
    iters.foreach(_.reset())
    reads = iters.map(startReading)
  }

  /** Waits for the reads that have begun, and drops what they give. */
  def dispose(): Unit = {
    reads.foreach(read => scala.util.Try(read.get))
    reads = Vector.empty
  }

  private def startReading(source: DataIter): FutureTask[Option[DataBatch]] = {
    val read = new FutureTask[Option[DataBatch]](() => source.nextOption())
    val thread = new Thread(read, "ebbnet-prefetch")
    thread.setDaemon(true)
    thread.start()
    read
  }

  private def renamed(
      descs: DataIter => IndexedSeq[DataDesc],
      names: IndexedSeq[Map[String, String]]
  ) =
    iters.indices.flatMap { i =>
      orEmpty(descs(iters(i))).map(desc =>
        if (names == null) desc else desc.copy(name = names(i)(desc.name))
      )
    }
}
