package org.apache.mxnet
package infer

import java.nio.file.{Files, Paths}
import org.apache.mxnet.Bridge.vector

/** Names a model's scores by the lines of the synset.txt beside it. With `topK`, the highest come
  * first.
  */
class Classifier(
    modelPathPrefix: String,
    inputDescriptors: IndexedSeq[DataDesc],
    contexts: Array[Context] = Context.cpu(),
    epoch: Option[Int] = Some(0)
) extends Holder {
  protected[infer] val synset: IndexedSeq[String] = {
    val file = Paths.get(modelPathPrefix).resolveSibling("synset.txt")
    require(Files.isRegularFile(file), s"there is no $file to name the classes")
    vector(Files.readAllLines(file)).map(_.stripPrefix(0xfeff.toChar.toString))
  }

  protected[infer] val predictor: Predictor = part(
    new Predictor(modelPathPrefix, inputDescriptors, contexts, epoch)
  )

  def classify[T](input: IndexedSeq[Array[T]], topK: Option[Int] = None): IndexedSeq[(String, T)] =
    Classifier.best(synset.zip(predictor.predict(input).head), topK)(
      _.asInstanceOf[Number].doubleValue
    )

  def classifyWithNDArray(
      input: IndexedSeq[NDArray],
      topK: Option[Int] = None
  ): IndexedSeq[IndexedSeq[(String, Float)]] =
    perExample(input)((scores, _) => Classifier.best(synset.zip(scores), topK)(_.toDouble))

  /** Reads each example's part of the first output, whose shape comes with it. */
  private[infer] def perExample[A](
      input: IndexedSeq[NDArray]
  )(read: (Array[Float], Shape) => A): IndexedSeq[A] =
    ResourceScope.using() {
      val output = predictor.predictWithNDArray(input).head
      val shape = output.shape.drop(1)
      output.toArray.grouped(shape.product).map(read(_, shape)).toVector
    }
}

private[infer] object Classifier {
  def best[A](named: IndexedSeq[(String, A)], topK: Option[Int])(
      score: A => Double
  ): IndexedSeq[(String, A)] =
    topK.fold(named)(named.sortBy(pair => -score(pair._2))(Ordering.Double.TotalOrdering).take(_))
}
