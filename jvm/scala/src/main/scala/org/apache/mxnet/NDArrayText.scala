package org.apache.mxnet

/** Prints an array in nested brackets, and abridges long axes. */
private[mxnet] object NDArrayText {
  private val Shown = 10

  def apply(array: NDArray): String = {
    val longestRow: Int = Integer.getInteger("mxnet.setNDArrayPrintLength", 1000)
    val mostRows: Int = Integer.getInteger("mxnet.setNDArrayPrintLayerLength", Shown)
    val elements = array.toArray

    def block(dims: List[Int], start: Int, indent: String): String = dims match {
      case count :: (inner @ _ :: _) =>
        val abridged = count > mostRows && count > Shown
        val rows = (0 until (if (abridged) Shown else count)).map { row =>
          block(inner, start + row * inner.product, indent + " ")
        }
        val note = if (abridged) List(s"$indent ... with length $count") else Nil
        (rows ++ note).mkString(s"$indent[\n", "\n", s"\n$indent]")
      case _ =>
        val row = elements.slice(start, start + dims.product)
        val parts =
          if (row.length > longestRow) List(row.take(Shown), row.takeRight(Shown)) else List(row)
        parts.map(_.mkString(",")).mkString(s"$indent[", "\n ... ", "]")
    }

    block(array.shape.toVector.toList, 0, "") +
      s"\n<NDArray ${array.shape} ${array.context} ${array.dtype}>"
  }
}
