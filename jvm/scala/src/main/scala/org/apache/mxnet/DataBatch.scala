package org.apache.mxnet

import org.apache.mxnet.DType.DType
import scala.annotation.varargs
import scala.collection.immutable.ListMap
import scala.collection.mutable
import scala.language.implicitConversions

/** Letters for the axes of an input, in which N marks the batch. */
object Layout {
  val N = "N"
  val NT = "NT"
  val NTC = "NTC"
  val NCHW = "NCHW"
  val UNDEFINED = "__undefined__"
}

/** Describes one input of a graph. */
case class DataDesc(
    name: String,
    shape: Shape,
    dtype: DType = DType.Float32,
    layout: String = Layout.UNDEFINED
) {
  require(
    layout == Layout.UNDEFINED || layout.length == shape.length,
    s"'$name' has the shape $shape, which does not fit the layout $layout"
  )

  private[mxnet] def batchAxis: Int = DataDesc.getBatchAxis(Option(layout))
  private[mxnet] def zeros(context: Context): NDArray = NDArray.zeros(shape, context, dtype)

  override def toString(): String = productIterator.mkString("DataDesc[", ",", "]")
}

object DataDesc {
  def getBatchAxis(layout: Option[String]): Int =
    layout.filter(_ != Layout.UNDEFINED).fold(0) { axes =>
      require(axes.contains('N'), s"the layout $axes has no batch axis N")
      axes.indexOf("N")
    }

  implicit def ListMap2Descs(shapes: ListMap[String, Shape]): IndexedSeq[DataDesc] =
    Option(shapes).map(_.toVector.map { case (name, shape) => DataDesc(name, shape) }).orNull

  /** Before Scala 2.13, a buffer was a `Seq` and an `IndexedSeq`. */
  implicit def fromBuffer(descs: mutable.Seq[DataDesc]): IndexedSeq[DataDesc] = descs.toVector

  private[mxnet] def shapes(descs: IndexedSeq[DataDesc]): ListMap[String, Shape] =
    Option(descs).map(_.map(desc => desc.name -> desc.shape).to(ListMap)).orNull
}

/** The inputs of one pass. The last `pad` examples only fill the batch up. */
class DataBatch(
    val data: IndexedSeq[NDArray],
    val label: IndexedSeq[NDArray],
    val index: IndexedSeq[Long],
    val pad: Int,
    val bucketKey: AnyRef = null,
    providedDataDesc: IndexedSeq[DataDesc] = null,
    providedLabelDesc: IndexedSeq[DataDesc] = null
) {
  def this(
      data: IndexedSeq[NDArray],
      label: IndexedSeq[NDArray],
      index: IndexedSeq[Long],
      pad: Int,
      bucketKey: AnyRef,
      providedData: ListMap[String, Shape],
      providedLabel: ListMap[String, Shape]
  ) = this(
    data,
    label,
    index,
    pad,
    bucketKey,
    DataDesc.ListMap2Descs(providedData),
    DataDesc.ListMap2Descs(providedLabel)
  )

  def this(
      data: IndexedSeq[NDArray],
      label: IndexedSeq[NDArray],
      index: IndexedSeq[Long],
      pad: Int,
      bucketKey: AnyRef,
      providedData: ListMap[String, Shape]
  ) = this(data, label, index, pad, bucketKey, providedData, null: ListMap[String, Shape])

  def provideDataDesc: IndexedSeq[DataDesc] = providedDataDesc
  def provideLabelDesc: IndexedSeq[DataDesc] = providedLabelDesc
  def provideData: ListMap[String, Shape] = DataDesc.shapes(providedDataDesc)
  def provideLabel: ListMap[String, Shape] = DataDesc.shapes(providedLabelDesc)

  /** Disposes the data and the labels. */
  def dispose(): Unit = NativeResource.foreachIn(this)(_.dispose())
}

object DataBatch {
  class Builder() extends Settings[Builder] {
    private var arrays, labels: IndexedSeq[NDArray] = null
    private var arrayDescs, labelDescs: IndexedSeq[DataDesc] = null
    private var indices: IndexedSeq[Long] = null
    private var padding = 0
    private var key: AnyRef = null

    @varargs def setData(data: NDArray*): Builder = after { arrays = data.toVector }
    @varargs def setLabel(label: NDArray*): Builder = after { labels = label.toVector }
    @varargs def setIndex(index: Long*): Builder = after { indices = index.toVector }
    def setPad(pad: Int): Builder = after { padding = pad }
    def setBucketKey(bucketKey: AnyRef): Builder = after { key = bucketKey }
    def provideDataDesc(dataDesc: IndexedSeq[DataDesc]): Builder = after { arrayDescs = dataDesc }
    def provideLabelDesc(labelDesc: IndexedSeq[DataDesc]): Builder = after {
      labelDescs = labelDesc
    }

    def build(): DataBatch = {
      require(arrays != null, "call setData before build")
      new DataBatch(arrays, labels, indices, padding, key, arrayDescs, labelDescs)
    }
  }
}
