package org.apache.mxnet
package infer

import org.apache.mxnet.module.Module

/** Runs a checkpoint on batches of any size. Threads take turns. A description whose layout has no
  * N is of one example.
  */
class Predictor(
    modelPathPrefix: String,
    protected val inputDescriptors: IndexedSeq[DataDesc],
    protected val contexts: Array[Context] = Context.cpu(),
    protected val epoch: Option[Int] = Some(0)
) extends Holder {
  private val inputs = inputDescriptors.map { desc =>
    if (desc.layout == Layout.UNDEFINED || desc.layout.contains('N')) desc
    else desc.copy(shape = Shape(1) ++ desc.shape, layout = "N" + desc.layout)
  }

  protected val mod: Module = part {
    val module = Module.loadCheckpoint(
      modelPathPrefix,
      epoch.getOrElse(0),
      dataNames = inputs.map(_.name),
      contexts = contexts
    )
    module.bind(inputs, forTraining = false)
    module
  }

  /** Those for the inputs that it was constructed with. */
  val outputShapes: IndexedSeq[(String, Shape)] = mod.outputShapes

  /** One example, as a flat array of `Float` or `Double` for each input. */
  def predict[T](input: IndexedSeq[Array[T]]): IndexedSeq[Array[T]] = ResourceScope.using() {
    require(
      input.length == inputs.length,
      s"${input.length} arrays were given for ${inputs.length} inputs"
    )
    val arrays = input.indices.map { i =>
      val example =
        inputs(i).copy(shape = inputs(i).shape.updated(inputs(i).batchAxis, 1)).zeros(null)
      (input(i): Any) match {
        case floats: Array[Float]   => example.set(floats)
        case doubles: Array[Double] => example.set(doubles)
        case _ => throw new IllegalArgumentException("an input is an array of Float or of Double")
      }
    }
    val precise = (input.head: Any).isInstanceOf[Array[Double]]
    predictWithNDArray(arrays)
      .map[AnyRef](output => if (precise) output.toFloat64Array else output.toArray)
      .asInstanceOf[IndexedSeq[Array[T]]]
  }

  /** The outputs are the caller's to dispose. */
  def predictWithNDArray(inputBatch: IndexedSeq[NDArray]): IndexedSeq[NDArray] =
    mod.predict(new DataBatch(inputBatch, null, null, 0))
}
