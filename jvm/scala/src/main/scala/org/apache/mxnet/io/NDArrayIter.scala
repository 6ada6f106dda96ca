package org.apache.mxnet
package io

/** Cuts arrays into batches along their first axis. A short last batch is dropped ("discard"), or
  * filled from the start, with examples that count as padding ("pad") or do not ("roll_over"). With
  * `shuffle`, one random order serves every pass.
  */
class NDArrayIter(
    data: IndexedSeq[(DataDesc, NDArray)],
    label: IndexedSeq[(DataDesc, NDArray)],
    dataBatchSize: Int,
    shuffle: Boolean,
    lastBatchHandle: String
) extends DescribedIter {
  def this(
      data: IndexedSeq[NDArray],
      label: IndexedSeq[NDArray] = IndexedSeq.empty,
      dataBatchSize: Int = 1,
      shuffle: Boolean = false,
      lastBatchHandle: String = "pad",
      dataName: String = "data",
      labelName: String = "label"
  ) = this(
    NDArrayIter.named(dataName, data),
    NDArrayIter.named(labelName, label),
    dataBatchSize,
    shuffle,
    lastBatchHandle
  )

  require(data != null && data.nonEmpty, "there is no data")
  require(label != null, "the labels are null. Give IndexedSeq.empty for none")
  require(dataBatchSize > 0, s"the batch size is $dataBatchSize")
  require(
    Set("pad", "discard", "roll_over")(lastBatchHandle),
    s"lastBatchHandle is pad, discard or roll_over, not $lastBatchHandle"
  )

  val initData: IndexedSeq[(DataDesc, NDArray)] = data
  val initLabel: IndexedSeq[(DataDesc, NDArray)] = label
  val numSource: Int = data.length

  private val rows = data.head._2.shape.head
  for ((desc, array) <- data ++ label)
    require(array.shape.head >= rows, s"'${desc.name}' has ${array.shape.head} examples, not $rows")

  val numData: Int = if (lastBatchHandle == "discard") rows - rows % dataBatchSize else rows
  require(numData > 0, s"$rows examples do not fill a batch of $dataBatchSize")

  private val order: IndexedSeq[Int] =
    if (shuffle) NDArrayIter.permutation(rows) else 0 until rows

  /** Where the current batch ends, which may be past the last example. */
  private var end = 0

  def batchSize: Int = dataBatchSize
  val provideDataDesc: IndexedSeq[DataDesc] = data.map(batchDesc)
  val provideLabelDesc: IndexedSeq[DataDesc] = label.map(batchDesc)

  def hasNext: Boolean = end < numData

  override def next(): DataBatch = {
    requireNext()
    end += batchSize
    super.next()
  }

  // As in MXNet's Scala package, "roll_over" starts every pass at the first example too.
  def reset(): Unit = hardReset()
  def hardReset(): Unit = end = 0

  def getData(): IndexedSeq[NDArray] = data.map(source => cut(source._2))
  def getLabel(): IndexedSeq[NDArray] = label.map(source => cut(source._2))
  def getPad(): Int = if (lastBatchHandle == "pad") math.max(0, end - numData) else 0

  def getIndex(): IndexedSeq[Long] =
    (end - batchSize until end).map(i => order(Math.floorMod(i, numData)).toLong)

  private def cut(array: NDArray): NDArray =
    if (!shuffle && end <= numData) array.slice(end - batchSize, end)
    else
      ResourceScope.using() {
        val picks =
          NDArray.array(getIndex().map(_.toDouble).toArray, Shape(batchSize), array.context)
        val batch = Operators("take", array, picks)()
        batch.lineage = Lineage.Empty
        batch
      }

  private def batchDesc(source: (DataDesc, NDArray)): DataDesc =
    source._1.copy(shape = source._2.shape.updated(0, dataBatchSize))
}

object NDArrayIter {
  class Builder() extends Settings[Builder] {
    private var inputs, labels = Vector.empty[(DataDesc, NDArray)]
    private var size = 1
    private var handling = "pad"

    def addData(name: String, data: NDArray): Builder = after(inputs ++= named(name, Vector(data)))
    def addLabel(name: String, label: NDArray): Builder = after(
      labels ++= named(name, Vector(label))
    )
    def addDataWithDesc(dataDesc: DataDesc, data: NDArray): Builder = after(
      inputs :+= dataDesc -> data
    )
    def addLabelWithDesc(labelDesc: DataDesc, label: NDArray): Builder = after(
      labels :+= labelDesc -> label
    )
    def setBatchSize(batchSize: Int): Builder = after { size = batchSize }
    def setLastBatchHandle(lastBatchHandle: String): Builder = after { handling = lastBatchHandle }
    def build(): NDArrayIter = new NDArrayIter(inputs, labels, size, false, handling)
  }

  /** Several arrays are numbered: data_0, data_1. */
  private def named(name: String, arrays: IndexedSeq[NDArray]): IndexedSeq[(DataDesc, NDArray)] = {
    require(arrays != null, s"the arrays for '$name' are null. Give IndexedSeq.empty for none")
    arrays.zipWithIndex.map { case (array, i) =>
      DataDesc(if (arrays.length == 1) name else s"${name}_$i", array.shape, array.dtype) -> array
    }
  }

  /** Drawn from the library's generator, so that `Random.seed` repeats it. */
  private def permutation(count: Int): IndexedSeq[Int] = {
    val keys = ResourceScope.using()(Random.uniform(0f, 1f, Shape(count)).toArray)
    (0 until count).sortWith(keys(_) < keys(_))
  }
}
