package org.apache.mxnet

/** The types of elements. A value's id is its number in a checkpoint. */
object DType extends Enumeration {
  type DType = Value

  val Unknown: DType = Value(-1, "unknown")
  val Float32: DType = Value(0, "float32")
  val Float64: DType = Value("float64")
  val Float16: DType = Value("float16")
  val UInt8: DType = Value("uint8")
  val Int32: DType = Value("int32")
  val Int8: DType = Value("int8")
  val Int64: DType = Value("int64")
}

/** The ways to store an array's elements. */
object SparseFormat extends Enumeration {
  type SparseFormat = Value

  val DEFAULT: SparseFormat = Value("default")
  val ROW_SPARSE: SparseFormat = Value("row_sparse")
  val CSR: SparseFormat = Value("csr")
}

object Base {
  val MX_REAL_TYPE: DType.DType = DType.Float32
}
