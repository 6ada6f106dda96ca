package org.apache.mxnet
package infer

import java.awt.image.BufferedImage
import java.io.{File, IOException}
import javax.imageio.ImageIO
import org.apache.mxnet.DType.DType

/** Scales images to the model's NCHW input, and classifies their RGB values from 0 to 255. */
class ImageClassifier(
    modelPathPrefix: String,
    inputDescriptors: IndexedSeq[DataDesc],
    contexts: Array[Context] = Context.cpu(),
    epoch: Option[Int] = Some(0)
) extends Classifier(modelPathPrefix, inputDescriptors, contexts, epoch) {
  require(
    inputDescriptors.head.layout == Layout.NCHW,
    s"the layout is ${inputDescriptors.head.layout}, not NCHW"
  )

  def outputShapes: IndexedSeq[(String, Shape)] = predictor.outputShapes

  def classifyImage(
      inputImage: BufferedImage,
      topK: Option[Int] = None,
      dType: DType = DType.Float32
  ): IndexedSeq[IndexedSeq[(String, Float)]] =
    classifyImageBatch(List(inputImage), topK, dType)

  def classifyImageBatch(
      inputBatch: Iterable[BufferedImage],
      topK: Option[Int] = None,
      dType: DType = DType.Float32
  ): IndexedSeq[IndexedSeq[(String, Float)]] =
    ResourceScope.using()(classifyWithNDArray(batchOf(inputBatch, dType), topK))

  private[infer] def batchOf(images: Iterable[BufferedImage], dtype: DType): IndexedSeq[NDArray] = {
    val shape = inputDescriptors.head.shape.updated(0, 1)
    val scaled = images.toList.map(ImageClassifier.reshapeImage(_, shape(3), shape(2)))
    Vector(NDArray.concatenate(scaled.map(ImageClassifier.bufferedImageToPixels(_, shape, dtype))))
  }
}

object ImageClassifier {
  def loadImageFromFile(inputImagePath: String): BufferedImage =
    Option(ImageIO.read(new File(inputImagePath)))
      .getOrElse(throw new IOException(s"$inputImagePath is not an image"))

  def loadInputBatch(inputImagePaths: List[String]): Iterable[BufferedImage] =
    inputImagePaths.map(loadImageFromFile)

  def reshapeImage(img: BufferedImage, newWidth: Int, newHeight: Int): BufferedImage = {
    val scaled = new BufferedImage(newWidth, newHeight, BufferedImage.TYPE_INT_RGB)
    val canvas = scaled.createGraphics()
    try canvas.drawImage(img, 0, 0, newWidth, newHeight, null)
    finally canvas.dispose()
    scaled
  }

  /** The red plane, then the green and the blue. */
  def bufferedImageToPixels(
      resizedImage: BufferedImage,
      inputImageShape: Shape,
      dType: DType = DType.Float32
  ): NDArray = {
    val width = resizedImage.getWidth
    val packed = resizedImage.getRGB(0, 0, width, resizedImage.getHeight, null, 0, width)
    val planes =
      Array(16, 8, 0).flatMap(shift => packed.map(pixel => (pixel >> shift & 0xff).toFloat))
    ResourceScope.using()(NDArray.zeros(inputImageShape, dtype = dType).set(planes))
  }
}
