package org.apache.mxnet

import java.nio.{ByteBuffer, ByteOrder}
import org.apache.mxnet.Bridge.native
import org.ebbnet

/** A copy of an array's bytes on the heap, which reads as any primitive type. */
class NDArrayInternal private (bytes: Array[Byte], dtype: ebbnet.DType) {
  def getRaw: Array[Byte] = bytes
  def toFloatArray: Array[Float] = read(_.toFloatArray)
  def toDoubleArray: Array[Double] = read(_.toDoubleArray)
  def toIntArray: Array[Int] = read(_.toIntArray)
  def toLongArray: Array[Long] = read(_.toLongArray)
  def toByteArray: Array[Byte] = toLongArray.map(_.toByte)

  private def buffer = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder)

  private def read[A](convert: ebbnet.NDArray => A): A = native {
    val shape = ebbnet.Shape.of(bytes.length.toLong / dtype.bytes)
    val array = ebbnet.NDArray.zeros(shape, dtype, ebbnet.Device.cpu)
    try convert(array.copyFrom(buffer))
    finally array.close()
  }
}

private[mxnet] object NDArrayInternal {
  def of(array: NDArray): NDArrayInternal = native {
    val dtype = array.peer.dtype
    val copy = new NDArrayInternal(new Array(Math.multiplyExact(array.size, dtype.bytes)), dtype)
    array.peer.copyTo(copy.buffer)
    copy
  }
}
