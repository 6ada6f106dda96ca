package org.apache.mxnet
package infer

import java.awt.image.BufferedImage

/** Runs a detector such as SSD. For each image it lists the objects' classes, each with its score,
  * left, top, right and bottom.
  */
class ObjectDetector(
    modelPathPrefix: String,
    inputDescriptors: IndexedSeq[DataDesc],
    contexts: Array[Context] = Context.cpu(),
    epoch: Option[Int] = Some(0)
) extends Holder {
  private val model = part(new ImageClassifier(modelPathPrefix, inputDescriptors, contexts, epoch))

  require(
    model.outputShapes.head._2.drop(2).toVector.headOption.exists(_ >= 6),
    s"the output ${model.outputShapes.head} is not rows of a class, a score and a box"
  )

  def imageObjectDetect(
      inputImage: BufferedImage,
      topK: Option[Int] = None
  ): IndexedSeq[IndexedSeq[(String, Array[Float])]] =
    imageBatchObjectDetect(List(inputImage), topK)

  def imageBatchObjectDetect(
      inputBatch: Iterable[BufferedImage],
      topK: Option[Int] = None
  ): IndexedSeq[IndexedSeq[(String, Array[Float])]] =
    ResourceScope.using()(objectDetectWithNDArray(model.batchOf(inputBatch, DType.Float32), topK))

  def objectDetectWithNDArray(
      input: IndexedSeq[NDArray],
      topK: Option[Int]
  ): IndexedSeq[IndexedSeq[(String, Array[Float])]] =
    model.perExample(input) { (rows, shape) =>
      val found = rows.grouped(shape(1)).filter(_.head >= 0).toVector
      Classifier.best(found.map(row => model.synset(row.head.toInt) -> row.takeRight(5)), topK)(
        _.head.toDouble
      )
    }
}
