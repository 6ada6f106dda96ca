package org.apache.mxnet

import org.apache.mxnet.io.MXDataIter
import scala.collection.immutable.ListMap

/** A source of batches. The caller disposes each batch. */
abstract class DataIter extends Iterator[DataBatch] {
  def provideDataDesc: IndexedSeq[DataDesc]
  def provideLabelDesc: IndexedSeq[DataDesc]
  def provideData: ListMap[String, Shape]
  def provideLabel: ListMap[String, Shape]
  def batchSize: Int
  def defaultBucketKey: AnyRef = null

  /** Starts the next pass. */
  def reset(): Unit

  // The parts of the current batch.
  def getIndex(): IndexedSeq[Long]
  def getPad(): Int
  def getData(): IndexedSeq[NDArray]
  def getLabel(): IndexedSeq[NDArray]

  def next(): DataBatch = new DataBatch(getData(), getLabel(), getIndex(), getPad())
}

/** Batches that can be read many times, each time by a new iterator. */
abstract class DataPack() extends Iterable[DataBatch] {
  def iterator: DataIter
}

/** The library's readers of files. */
object IO {
  type IterCreateFunc = Map[String, String] => DataIter
  type PackCreateFunc = Map[String, String] => DataPack

  def createIterator(iterName: String, params: Map[String, String]): DataIter =
    MXDataIter.open(iterName, params)

  def createMXDataPack(iterName: String)(params: Map[String, String]): DataPack = new DataPack {
    def iterator: DataIter = createIterator(iterName, params)
  }

  def CSVIter: IterCreateFunc = createIterator("CSVIter", _)
  def CSVPack: PackCreateFunc = createMXDataPack("CSVIter")
  def MNISTIter: IterCreateFunc = createIterator("MNISTIter", _)
  def MNISTPack: PackCreateFunc = createMXDataPack("MNISTIter")
  def ImageRecordIter: IterCreateFunc = createIterator("ImageRecordIter", _)

  // The spelling is MXNet's.
  def ImageRecodePack: PackCreateFunc = createMXDataPack("ImageRecordIter")
}
