package org.apache.mxnet

import java.lang.ref.WeakReference
import java.nio.file.Paths
import org.apache.mxnet.Bridge.{native, toJava, toScala, vector}
import org.apache.mxnet.DType.DType
import org.apache.mxnet.MX_PRIMITIVES.MX_PRIMITIVE_TYPE
import org.apache.mxnet.SparseFormat.SparseFormat
import org.ebbnet
import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.language.implicitConversions

/** An array of any rank in native memory. `peer` is the same array in the Java library. */
class NDArray private[mxnet] (val peer: ebbnet.NDArray, val writable: Boolean = true)
    extends NativeResource
    with NDArrayArithmetic {
  private[mxnet] def resource: ebbnet.Resource = peer
  private[mxnet] def operand: NDArray = this
  private[mxnet] val weakly = new WeakReference[ebbnet.Resource](peer)
  private[mxnet] var lineage: Lineage = Lineage.Empty

  def shape: Shape = toScala(native(peer.shape))
  def size: Int = shape.product
  def dtype: DType = toScala(native(peer.dtype))
  def sparseFormat: SparseFormat = SparseFormat(native(peer.storageType).ordinal)
  def isSparse: Boolean = sparseFormat != SparseFormat.DEFAULT

  def context: Context = {
    val device = native(peer.device)
    new Context(Context.devtype2str.getOrElse(device.`type`, "cpu"), device.id)
  }

  def toArray: Array[Float] = native(peer.toFloatArray)
  def toFloat64Array: Array[Double] = native(peer.toDoubleArray)
  def toScalar: Float = toFloat64Scalar.toFloat
  def toFloat64Scalar: Double = {
    require(shape.length <= 1 && size == 1, s"an array of shape $shape is not a scalar")
    toFloat64Array.head
  }
  def internal: NDArrayInternal = NDArrayInternal.of(this)
  def serialize(): Array[Byte] = native(peer.serialize)
  def waitToRead(): Unit = native(peer.waitToRead())

  // These are views: they share this array's elements, and stay valid after it is disposed.
  def slice(start: Int, stop: Int): NDArray = view(peer.slice(start.toLong, stop.toLong))
  def slice(range: (Int, Int)): NDArray = slice(range._1, range._2)
  def slice(i: Int): NDArray = slice(i, i + 1)
  def at(idx: Int): NDArray = view(peer.at(idx.toLong))
  def reshape(dims: Shape): NDArray = view(peer.reshape(toJava(dims)))
  def reshape(dims: Array[Int]): NDArray = reshape(Shape(dims.toVector))
  def reshape(dims: Array[Long], reverse: Option[Boolean] = None): NDArray =
    view(peer.reshape(ebbnet.Shape.of(dims.toSeq: _*), reverse.contains(true)))
  private[mxnet] def share(): NDArray = view(peer.share)

  def set(value: MX_PRIMITIVE_TYPE): NDArray = written(_.fill(value.number.doubleValue))
  def set(other: NDArray): NDArray = other.copyTo(forWriting)
  def set(other: Array[Float]): NDArray = written(_.copyFrom(other))
  def set(other: Array[Double]): NDArray = written(_.copyFrom(other))

  def copyTo(other: NDArray): NDArray = {
    if (other ne this) native(other.peer.copyFrom(peer))
    other
  }
  def copyTo(ctx: Context): NDArray = NDArray.adopt(native(peer.to(toJava(ctx))))
  def copy(): NDArray = copyTo(context)
  def asInContext(context: Context): NDArray =
    if (context == this.context) this else copyTo(context)
  def asType(dtype: DType): NDArray = NDArray.adopt(native(peer.to(toJava(dtype))))

  def T: NDArray = {
    require(shape.length == 2, s"T needs a matrix, but the shape is $shape")
    Operators("transpose", this)()
  }

  def toSparse(sfOption: Option[SparseFormat] = None): SparseNDArray = this match {
    case sparse: SparseNDArray if sfOption.isEmpty => sparse
    case _ =>
      val format = sfOption.getOrElse(SparseFormat.ROW_SPARSE)
      require(format != SparseFormat.DEFAULT, "toSparse needs a sparse format")
      Operators("cast_storage", this)("stype" -> format).asInstanceOf[SparseNDArray]
  }

  /** Disposes every array that this one was computed from. */
  def disposeDeps(): NDArray = disposeDepsExcept()

  /** The same, but spares these arrays and what they were computed from. */
  def disposeDepsExcept(arrs: NDArray*): NDArray = {
    lineage = lineage.disposeExcept(Lineage.of(arrs))
    this
  }

  override def equals(other: Any): Boolean = other match {
    case array: NDArray => array.shape == shape && array.toArray.sameElements(toArray)
    case _              => false
  }
  override def hashCode: Int = shape.hashCode
  override def toString: String = if (isDisposed) "<NDArray disposed>" else NDArrayText(this)

  private[mxnet] def forWriting: NDArray = {
    require(writable, "this NDArray is read-only")
    this
  }

  private def written(write: ebbnet.NDArray => Any): NDArray = {
    native(write(forWriting.peer))
    this
  }

  private def view(made: => ebbnet.NDArray): NDArray = NDArray.adopt(native(made), writable)
}

/** Makes, loads and saves arrays. It inherits a method for each operator. */
object NDArray extends NDArrayBase {
  val api: NDArrayAPI.type = NDArrayAPI
  val random: NDArrayRandomAPI.type = NDArrayRandomAPI

  /** Before Scala 2.13, a buffer was a `Seq` and an `IndexedSeq`. */
  implicit def fromBuffer(arrays: mutable.Seq[NDArray]): IndexedSeq[NDArray] = arrays.toVector

  def getFirstResult(ret: NDArrayFuncReturn): NDArray = ret.head

  /** Wraps an array of the Java library. Closing either closes both. */
  def adopt(peer: ebbnet.NDArray, writable: Boolean = true): NDArray = {
    val dense = peer.storageType == ebbnet.StorageType.DENSE
    val array = if (dense) new NDArray(peer, writable) else new SparseNDArray(peer, writable)
    NDArrayCollector.collect(array)
    array
  }

  def zeros(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    adopt(native(ebbnet.NDArray.zeros(toJava(shape), toJava(dtype), toJava(ctx))))
  def zeros(ctx: Context, shape: Int*): NDArray = zeros(Shape(shape), ctx)
  def zeros(shape: Int*): NDArray = zeros(Shape(shape))

  def empty(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    zeros(shape, ctx, dtype)
  def empty(ctx: Context, shape: Int*): NDArray = zeros(Shape(shape), ctx)
  def empty(shape: Int*): NDArray = zeros(Shape(shape))

  def ones(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    zeros(shape, ctx, dtype).set(1f)
  def ones(ctx: Context, shape: Int*): NDArray = ones(Shape(shape), ctx)
  def ones(shape: Int*): NDArray = ones(Shape(shape))

  def full(shape: Shape, value: Float, ctx: Context = null): NDArray = zeros(shape, ctx).set(value)
  def full(shape: Shape, value: Double, ctx: Context): NDArray =
    zeros(shape, ctx, DType.Float64).set(value)
  def full(shape: Shape, value: Double): NDArray = full(shape, value, null)

  def array(sourceArr: Array[Float], shape: Shape, ctx: Context = null): NDArray =
    ResourceScope.using()(zeros(shape, ctx).set(sourceArr))
  def array(sourceArr: Array[Double], shape: Shape, ctx: Context): NDArray =
    ResourceScope.using()(zeros(shape, ctx, DType.Float64).set(sourceArr))
  def array(sourceArr: Array[Double], shape: Shape): NDArray = array(sourceArr, shape, null)

  /** Copies nested arrays of `Float` or `Double`. */
  def toNDArray(sourceArr: Array[_], ctx: Context = null): NDArray = {
    def peel(level: Vector[Any], dims: Vector[Int]): NDArray = {
      val rows = level.collect { case row: Array[_] => row.toVector: Vector[Any] }
      val floats = level.collect { case element: Float => element }
      val doubles = level.collect { case element: Double => element }
      if (floats.length == level.length) array(floats.toArray, Shape(dims), ctx)
      else if (doubles.length == level.length) array(doubles.toArray, Shape(dims), ctx)
      else {
        require(rows.length == level.length, "toNDArray takes nested arrays of Float or of Double")
        require(rows.forall(_.length == rows.head.length), "the nested arrays differ in length")
        peel(rows.flatten, dims :+ rows.head.length)
      }
    }
    peel(Vector(sourceArr), Vector.empty)
  }

  def arange(
      start: Float,
      stop: Option[Float] = None,
      step: Float = 1.0f,
      repeat: Int = 1,
      ctx: Context = Context.defaultCtx,
      dType: DType = DType.Float32
  ): NDArray =
    Operators
      .typedInvoke(
        "_arange",
        "start stop step repeat ctx dtype",
        start,
        stop,
        step,
        repeat,
        ctx,
        dType
      )
      .head

  def concatenate(arrays: Seq[NDArray], axis: Int = 0, alwaysCopy: Boolean = true): NDArray = {
    require(arrays.nonEmpty, "there are no arrays to concatenate")
    val kinds = arrays.map(array => (array.shape.updated(axis, 0), array.dtype))
    require(
      kinds.distinct.length == 1,
      s"cannot join ${arrays.map(a => s"${a.dtype} ${a.shape}").mkString(", ")} on axis $axis"
    )
    if (arrays.length == 1 && !alwaysCopy) arrays.head
    else {
      val joined = Operators("Concat", arrays: _*)("dim" -> axis)
      // As in MXNet, disposeDeps does not reach the parts.
      joined.lineage = Lineage.Empty
      joined
    }
  }
  def concatenate(arrays: NDArray*): NDArray = concatenate(arrays, 0, alwaysCopy = true)

  def onehotEncode(indices: NDArray, out: NDArray): NDArray =
    Operators("_onehot_encode", indices, out)("out" -> out)

  def power(lhs: NDArray, rhs: NDArray): NDArray = lhs ** rhs
  def power(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs ** rhs
  def power(lhs: MX_PRIMITIVE_TYPE, rhs: NDArray): NDArray = rhs.withScalar("_rpower_scalar", lhs)

  def maximum(lhs: NDArray, rhs: NDArray): NDArray = Operators("_maximum", lhs, rhs)()
  def maximum(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray =
    lhs.withScalar("_maximum_scalar", rhs)
  def maximum(lhs: MX_PRIMITIVE_TYPE, rhs: NDArray): NDArray = maximum(rhs, lhs)
  def minimum(lhs: NDArray, rhs: NDArray): NDArray = Operators("_minimum", lhs, rhs)()
  def minimum(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray =
    lhs.withScalar("_minimum_scalar", rhs)
  def minimum(lhs: MX_PRIMITIVE_TYPE, rhs: NDArray): NDArray = minimum(rhs, lhs)

  def equal(lhs: NDArray, rhs: NDArray): NDArray = Operators("broadcast_equal", lhs, rhs)()
  def equal(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs.withScalar("_equal_scalar", rhs)
  def notEqual(lhs: NDArray, rhs: NDArray): NDArray = Operators("broadcast_not_equal", lhs, rhs)()
  def notEqual(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray =
    lhs.withScalar("_not_equal_scalar", rhs)

  def greater(lhs: NDArray, rhs: NDArray): NDArray = lhs > rhs
  def greater(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs > rhs
  def greaterEqual(lhs: NDArray, rhs: NDArray): NDArray = lhs >= rhs
  def greaterEqual(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs >= rhs
  def lesser(lhs: NDArray, rhs: NDArray): NDArray = lhs < rhs
  def lesser(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs < rhs
  def lesserEqual(lhs: NDArray, rhs: NDArray): NDArray = lhs <= rhs
  def lesserEqual(lhs: NDArray, rhs: MX_PRIMITIVE_TYPE): NDArray = lhs <= rhs

  def waitall(): Unit = native(ebbnet.Ebbnet.waitForAll())

  /** The names, if the file has any, and the arrays. */
  def load(fname: String): (Array[String], Array[NDArray]) = native {
    val file = ebbnet.ArrayFile.load(Paths.get(fname))
    try (vector(file.names).toArray, vector(file.arrays).map(array => adopt(array.share)).toArray)
    finally file.close()
  }

  def load2Array(fname: String): Array[NDArray] = load(fname)._2

  def load2Map(fname: String): Map[String, NDArray] = ResourceScope.using() {
    val (names, arrays) = load(fname)
    require(names.length == arrays.length, s"the arrays in $fname have no names")
    names.zip(arrays).toMap
  }

  def save(fname: String, data: Map[String, NDArray]): Unit = {
    val peers = data.map { case (name, array) => name -> array.peer }
    native(ebbnet.ArrayFile.save(Paths.get(fname), peers.asJava))
  }

  def save(fname: String, data: Iterable[NDArray]): Unit =
    native(ebbnet.ArrayFile.save(Paths.get(fname), data.toList.map(_.peer).asJava))

  def deserialize(bytes: Array[Byte]): NDArray = adopt(native(ebbnet.NDArray.deserialize(bytes)))
}
