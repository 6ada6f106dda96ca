package org.ebbnet.soak

import java.nio.file.Path
import java.util.Random

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.ebbnet.{Checkpoint, Ebbnet, Initializer, Module, Predictor, Scope, Shape, Symbol}

/** SqueezeNet 1.1 with seeded weights, some pictures, and the right answer for each. */
final class Workload(folder: Path, val side: Int) {
  import Workload._

  val prefix: Path = folder.resolve("squeezenet")
  private val pixels = 3 * side * side

  private val pictures = {
    val random = new Random(1)
    Vector.tabulate(PictureCount) { index =>
      val contrast = 0.5f + index / 16f
      Array.fill(pixels)(contrast * random.nextGaussian().toFloat)
    }
  }

  /** Each picture on its own, through a predictor that is closed before the soak begins. */
  private val answers = Using.resource(Scope.open()) { _ =>
    saveModel()
    val predictor = Predictor.load(prefix, 0)
    pictures.map(predictor.predict(_, shape(1)))
  }
  require(
    answers.indices.forall(i => (0 until i).forall(j => !agrees(answers(j), 0, i))),
    "two pictures have the same answer, so a mix-up would not show"
  )

  def shape(size: Int): Shape = Shape.of(size.toLong, 3, side.toLong, side.toLong)

  /** Predicts a random batch of 1 to `most` pictures, and checks every answer. */
  def run(random: Random, most: Int)(predict: (Array[Float], Int) => Array[Float]): Unit = {
    val chosen = Vector.fill(1 + random.nextInt(most))(random.nextInt(PictureCount))
    val batch = new Array[Float](chosen.size * pixels)
    for ((picture, row) <- chosen.zipWithIndex) pictures(picture).copyToArray(batch, row * pixels)
    val scores = predict(batch, chosen.size)
    require(
      scores.length == chosen.size * Classes,
      s"${scores.length} scores for ${chosen.size} pictures"
    )
    for ((picture, row) <- chosen.zipWithIndex) {
      require(agrees(scores, row, picture), s"row $row of a batch of ${chosen.size} is wrong")
    }
  }

  private def agrees(scores: Array[Float], row: Int, picture: Int): Boolean = {
    val expected = answers(picture)
    val tolerance = 1e-4f * expected.max
    expected.indices.forall(i => math.abs(scores(row * Classes + i) - expected(i)) <= tolerance)
  }

  private def saveModel(): Unit = {
    Ebbnet.seed(1)
    val graph = squeezeNet()
    // This scale keeps the activations from fading through the layers.
    val initializer: Initializer = (name, weight) =>
      Initializer
        .normal(math.sqrt(2.0 * weight.shape.get(0) / weight.shape.size))
        .initialize(name, weight)
    val module = Module.of(graph, Map("data" -> shape(1)).asJava).initialize(initializer)
    Checkpoint.save(prefix, 0, graph, module.weights)
  }
}

object Workload {
  private val PictureCount = 40
  private val Classes = 1000

  private def node(input: Symbol, operator: String, name: String, parameters: (String, Any)*) =
    input.apply(operator, name, parameters.toMap.asJava)

  private def convolve(
      input: Symbol,
      name: String,
      filters: Int,
      size: Int,
      stride: Int,
      pad: Int
  ) = {
    def square(extent: Int) = Array(extent, extent)
    val settings = Seq[(String, Any)](
      "num_filter" -> filters,
      "kernel" -> square(size),
      "stride" -> square(stride),
      "pad" -> square(pad)
    )
    node(node(input, "Convolution", name, settings: _*), "relu", s"${name}_relu")
  }

  private def fire(input: Symbol, name: String, width: Int): Symbol = {
    val squeezed = convolve(input, s"${name}_squeeze", width, 1, 1, 0)
    val wide = convolve(squeezed, s"${name}_expand3", 4 * width, 3, 1, 1)
    convolve(squeezed, s"${name}_expand1", 4 * width, 1, 1, 0)
      .apply("Concat", s"${name}_concat", Map("dim" -> 1).asJava, wide)
  }

  private def squeezeNet(): Symbol = {
    val first = convolve(Symbol.variable("data"), "conv", 64, 3, 2, 0)
    val stages = Seq(Seq(16, 16), Seq(32, 32), Seq(48, 48, 64, 64))
    val features = stages.zipWithIndex.foldLeft(first) { case (input, (widths, stage)) =>
      val window = Seq("kernel" -> "(3, 3)", "stride" -> "(2, 2)", "pooling_convention" -> "full")
      widths.zipWithIndex.foldLeft(node(input, "Pooling", s"pool$stage", window: _*)) {
        case (value, (width, index)) => fire(value, s"fire$stage$index", width)
      }
    }
    val scores = convolve(features, "classes", Classes, 1, 1, 0)
    val pooled = node(scores, "Pooling", "average", "global_pool" -> "True", "pool_type" -> "avg")
    node(pooled, "Flatten", "scores")
  }
}
