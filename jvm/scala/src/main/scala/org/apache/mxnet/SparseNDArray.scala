package org.apache.mxnet

import org.apache.mxnet.Bridge.{native, toJava}
import org.ebbnet
import org.ebbnet.Sparse

/** An array that stores some of its rows, or a CSR matrix. */
class SparseNDArray private[mxnet] (stored: ebbnet.NDArray, mayWrite: Boolean)
    extends NDArray(stored, mayWrite) {
  def getData: NDArray = NDArray.adopt(native(Sparse.values(peer)), writable = false)
  def getIndices: NDArray = NDArray.adopt(native(Sparse.indices(peer)), writable = false)
  def getIndptr: NDArray = NDArray.adopt(native(Sparse.rowStarts(peer)), writable = false)
  def toDense: NDArray = Operators("cast_storage", this)("stype" -> SparseFormat.DEFAULT)

  override def at(idx: Int): NDArray = ResourceScope.using()(toDense.at(idx))

  override def slice(start: Int, stop: Int): NDArray =
    Operators("slice", this)("begin" -> Shape(start), "end" -> Shape(stop))
}

object SparseNDArray {
  def csrMatrix(
      data: Array[Float],
      indices: Array[Float],
      indptr: Array[Float],
      shape: Shape,
      ctx: Context
  ): SparseNDArray = assembled {
    val parts = List(data, indices, indptr).map(NDArray.toNDArray(_, ctx).peer)
    Sparse.ofCsr(parts(0), parts(1), parts(2), toJava(shape))
  }

  def rowSparseArray(data: NDArray, indices: NDArray, shape: Shape, ctx: Context): SparseNDArray =
    assembled(Sparse.ofRows(data.asInContext(ctx).peer, indices.peer, toJava(shape)))

  def rowSparseArray(
      data: Array[_],
      indices: Array[Float],
      shape: Shape,
      ctx: Context
  ): SparseNDArray =
    ResourceScope.using() {
      rowSparseArray(NDArray.toNDArray(data, ctx), NDArray.toNDArray(indices, ctx), shape, ctx)
    }

  /** Keeps these rows alone. */
  def retain(sparseNDArray: SparseNDArray, indices: Array[Float]): SparseNDArray =
    ResourceScope.using() {
      require(sparseNDArray.sparseFormat == SparseFormat.ROW_SPARSE, "retain does not take CSR")
      Operators("_sparse_retain", sparseNDArray, NDArray.toNDArray(indices))().toSparse()
    }

  private def assembled(array: => ebbnet.NDArray): SparseNDArray =
    ResourceScope.using()(NDArray.adopt(native(array)).toSparse())
}
