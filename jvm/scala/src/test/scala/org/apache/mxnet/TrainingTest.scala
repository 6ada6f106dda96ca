package org.apache.mxnet

import java.nio.file.{Files, Path}
import org.apache.mxnet.Checks._
import org.apache.mxnet.io.{NDArrayIter, PrefetchingIter, ResizeIter}
import org.apache.mxnet.optimizer._
import org.junit.jupiter.api.Assertions.{assertEquals, assertNotEquals}
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir

class TrainingTest {
  private def contents(batches: DataIter) =
    batches.map(each => (each.data.head.toArray.toList, each.pad)).toList
  private def counting(handling: String) =
    new NDArrayIter(Vector(vector(1, 2, 3)), dataBatchSize = 2, lastBatchHandle = handling)

  /** The weight starts at 1 and its gradient is 2. The state is saved and loaded between steps. */
  private def afterTwoSteps(optimizer: Optimizer, expected: Double): Unit = leavesNothing {
    val (weight, gradient) = (vector(1), vector(2))
    val first = optimizer.createState(0, weight)
    optimizer.update(0, weight, gradient, first)
    val second = optimizer.deserializeState(optimizer.serializeState(first))
    optimizer.update(0, weight, gradient, second)
    holds(weight)(expected.toFloat)
    List(first, second).foreach(optimizer.disposeState)
    List(weight, gradient).foreach(_.dispose())
  }

  @Test def optimizersFollowTheirFormulas(): Unit = {
    afterTwoSteps(new SGD(0.1f, wd = 0.5f, clipGradient = 1), 0.85 * 0.95 - 0.1)
    afterTwoSteps(new SGD(0.1f, momentum = 0.5f, wd = 0), 1 - 0.2 - 0.3)
    afterTwoSteps(new NAG(0.1f, momentum = 0.5f, wd = 0), 1 - 0.3 - 0.35)
    afterTwoSteps(new Adam(0.1f, wd = 0.5f), 0.85 * 0.95 - 0.1)
    afterTwoSteps(new AdaGrad(0.1f), 0.9 - 0.2 / math.sqrt(8))
    afterTwoSteps(new DCASGD(0.1f, lamda = 0.5f), 0.8 - 0.1 * (2 - 0.4))
    afterTwoSteps(new AdaDelta(0.5f, epsilon = 2), 1 - math.sqrt(2) - 2 * math.sqrt(0.6))
    afterTwoSteps(
      new RMSProp(0.1f, gamma1 = 0.5f, gamma2 = 0.5f),
      1 - 0.3 / math.sqrt(1.0001) - 0.2 / math.sqrt(0.7501)
    )
  }

  @Test def aScheduleLowersTheRateAfterEachStep(): Unit = {
    val schedule = new FactorScheduler(2, 0.5f)
    schedule.baseLR = 1
    same(Vector(1f, 1f, 0.5f, 0.5f, 0.25f), (1 to 5).map(schedule(_)).toVector)
  }

  @Test def metricsScoreWhatTheirNamesSay(): Unit = scoped {
    def scores(metric: EvalMetric, label: NDArray, output: NDArray, expected: Double): Unit = {
      leavesNothing(metric.update(Vector(label), Vector(output)))
      assertEquals(expected, metric.get._2.head.toDouble, 1e-5)
    }
    val chances = matrix(3)(0.5f, 0.3f, 0.2f, 0.1f, 0.8f, 0.1f, 0.2f, 0.5f, 0.3f)
    scores(new Accuracy, vector(1, 1, 0), chances, 1.0 / 3)
    scores(new TopKAccuracy(2), vector(1, 1, 0), chances, 2.0 / 3)
    scores(new F1, vector(1, 1, 0), chances, 0.5)
    scores(new Perplexity(Some(0)), vector(1, 1, 0), chances, 1 / math.sqrt(0.24))
    scores(new MAE, vector(1, 2), vector(2, 5), 2)
    scores(new MSE, vector(1, 2), vector(2, 5), 5)
    scores(new RMSE, vector(1, 2), vector(2, 5), math.sqrt(5))
  }

  @Test def initializersGoByNameAndScaleByFan(): Unit = scoped {
    val weight = NDArray.zeros(100, 300)
    new Xavier(factorType = "in")("fc_weight", weight)
    assertEquals(0.1f, weight.toArray.reduce(_ max _), 1e-3f)
    val kernel = NDArray.zeros(1, 1, 2, 4)
    new Mixed(List("^up"), List(new Normal))("upsampling0_weight", kernel)
    holds(kernel * 16)(1, 3, 3, 1, 3, 9, 9, 3)
  }

  @Test def aShortLastBatchIsPaddedOrDiscarded(): Unit = scoped {
    same(List((List(1f, 2f), 0), (List(3f, 1f), 1)), contents(counting("pad")))
    same(List((List(1f, 2f), 0)), contents(counting("discard")))
    same(List(0, 1, 0), contents(new ResizeIter(counting("pad"), 3)).map(_._2))
  }

  @Test def shufflingKeepsEachLabelWithItsExample(): Unit = scoped {
    val numbers = NDArray.arange(0, Some(50f))
    val shuffled = new NDArrayIter(Vector(numbers), Vector(numbers), 50, shuffle = true).next()
    same(shuffled.data, shuffled.label)
    assertNotEquals(numbers, shuffled.data.head)
    same(numbers, NDArray.sort(shuffled.data.head).head)
  }

  @Test def filesAreReadAheadInOrder(@TempDir folder: Path): Unit = scoped {
    val file = Files.writeString(folder.resolve("rows.csv"), "1,2\n3,4\n")
    val csv =
      IO.CSVIter(Map("data_csv" -> file.toString, "data_shape" -> "(2,)", "batch_size" -> "1"))
    val ahead = new PrefetchingIter(Vector(csv), Vector(Map("data" -> "rows")))
    same(Vector(DataDesc("rows", Shape(1, 2))), ahead.provideDataDesc)
    for (row <- List(1f, 3f)) {
      val next = ahead.next()
      holds(next.data.head)(row, row + 1)
      next.dispose()
    }
    same(false, ahead.hasNext)
    ahead.dispose()
  }

  @Test def aStoreSumsWhatIsPushedForItsOptimizer(): Unit = scoped {
    val store = KVStore.create()
    val weight = vector(10)
    store.init("weight", weight)
    store.setOptimizer(new SGD(1f, momentum = 0.5f, wd = 0))
    store.push("weight", Array(vector(1), vector(2)))
    store.pull("weight", weight)
    holds(weight)(7)
  }
}
