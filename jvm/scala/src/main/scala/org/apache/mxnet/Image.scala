package org.apache.mxnet

import java.awt.image.BufferedImage
import java.io.InputStream
import org.ebbnet

/** Decodes and edits images, which are uint8 arrays of height, width and channels. A `flag` of 0
  * asks for grey.
  */
object Image {
  def imDecode(buf: Array[Byte], flag: Int, to_rgb: Boolean, out: Option[NDArray]): NDArray =
    ResourceScope.using() {
      val bytes = NDArray.adopt(ebbnet.NDArray.of(buf, ebbnet.Shape.of(buf.length.toLong)))
      edit("_cvimdecode", bytes, out)("flag" -> flag, "to_rgb" -> to_rgb)
    }

  def imDecode(
      inputStream: InputStream,
      flag: Int = 1,
      to_rgb: Boolean = true,
      out: Option[NDArray] = None
  ): NDArray =
    imDecode(inputStream.readAllBytes(), flag, to_rgb, out)

  def imRead(
      filename: String,
      flag: Option[Int] = None,
      to_rgb: Option[Boolean] = None,
      out: Option[NDArray] = None
  ): NDArray =
    Operators.typedInvoke("_cvimread", "filename flag to_rgb out", filename, flag, to_rgb, out).head

  def imResize(
      src: NDArray,
      w: Int,
      h: Int,
      interp: Option[Int] = None,
      out: Option[NDArray] = None
  ): NDArray =
    edit("_cvimresize", src, out)("w" -> w, "h" -> h, "interp" -> interp)

  def copyMakeBorder(
      src: NDArray,
      top: Int,
      bot: Int,
      left: Int,
      right: Int,
      typeOf: Option[Int] = None,
      value: Option[Double] = None,
      values: Option[Any] = None,
      out: Option[NDArray] = None
  ): NDArray = edit("_cvcopyMakeBorder", src, out)(
    "top" -> top,
    "bot" -> bot,
    "left" -> left,
    "right" -> right,
    "type" -> typeOf,
    "value" -> value,
    "values" -> values
  )

  def fixedCrop(src: NDArray, x0: Int, y0: Int, w: Int, h: Int): NDArray =
    edit("slice", src, None)("begin" -> Shape(y0, x0), "end" -> Shape(y0 + h, x0 + w))

  def toImage(src: NDArray): BufferedImage = {
    require(
      src.dtype == DType.UInt8 && src.shape.drop(2) == Shape(3),
      s"${src.dtype} ${src.shape} is not an RGB image"
    )
    val image = new BufferedImage(src.shape(1), src.shape(0), BufferedImage.TYPE_INT_RGB)
    image.getRaster.setPixels(0, 0, image.getWidth, image.getHeight, src.internal.toIntArray)
    image
  }

  private def edit(operator: String, source: NDArray, out: Option[NDArray])(
      parameters: (String, Any)*
  ): NDArray =
    Operators.invoke(operator, List(source), parameters.toMap ++ out.map("out" -> _)).head
}
