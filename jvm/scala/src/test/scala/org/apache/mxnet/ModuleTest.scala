package org.apache.mxnet

import java.nio.file.{Files, Path}
import org.apache.mxnet.Checks._
import org.apache.mxnet.io.NDArrayIter
import org.apache.mxnet.module.{BucketingModule, FitParams, Module, SequentialModule}
import org.apache.mxnet.optimizer.{Adam, SGD}
import org.ebbnet.Memory
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable
import org.junit.jupiter.api.io.TempDir

class ModuleTest {
  private val two = Array(Context.cpu(0), Context.cpu(1))
  private def rows(count: Int) = Vector(DataDesc("data", Shape(count, 2)))

  /** Computes 2a + 3b + 1. */
  private def linear(contexts: Array[Context] = Context.cpu()): Module = ResourceScope.using() {
    val module = new Module(dense(1), labelNames = null, contexts = contexts)
    module.bind(rows(4))
    module.setParams(Map("fc_weight" -> matrix(2)(2, 3), "fc_bias" -> vector(1)), null)
    module
  }

  private def predicts(module: Module, count: Int): Unit = ResourceScope.using() {
    val output =
      module.predict(batch(NDArray.arange(0, Some(2f * count)).reshape(Shape(count, 2)))).head
    same(Shape(count, 1), output.shape)
    holds(output)((0 until count).map(10f * _ + 4): _*)
  }

  private def separable = new NDArrayIter(
    Vector(matrix(2)(1, 0, 0, 1, 2, 0, 0, 2, 3, 1)),
    Vector(vector(0, 1, 0, 1, 0)),
    2,
    labelName = "softmax_label"
  )

  @EnabledIfEnvironmentVariable(named = "EBB_GPU", matches = "cuda|opencl")
  @Test def onAGpuTheBatchSizeChangesAndTheDeviceComesBack(): Unit = leavesNothing {
    val module = linear(Array(Context.gpu(0)))
    List(4, 1, 9).foreach(predicts(module, _))
    assertTrue(Memory.statistics().getGpuBytes > 0)
    module.dispose()
  }

  @Test def eachBatchSizeGetsItsAnswersAndFreesTheLastExecutor(): Unit = leavesNothing {
    for (module <- List(linear(), linear(two))) {
      predicts(module, 4)
      leavesNothing(List(1, 9, 3, 32, 2, 4).foreach(predicts(module, _)))
      module.dispose()
      module.dispose()
      fails[IllegalStateException](predicts(module, 4))
    }
  }

  @Test def aBatchThatDoesNotFitLeavesTheModuleAsItWas(): Unit = scoped {
    val module = linear()
    assertTrue(fails[MXNetError](module.predict(batch(NDArray.ones(4, 3)))).contains("fc_weight"))
    module.getOutputsMerged().head.dispose()
    predicts(module, 4)
  }

  @Test def anUnnamedLabelFollowsTheBatchAndTheImageSize(): Unit = scoped {
    val pooled = Symbol.api.Pooling(Some(Symbol.Variable("data")), global_pool = Some(true))
    val module = new Module(
      Symbol.SoftmaxOutput("softmax")(Symbol.flatten()(pooled)())(),
      labelNames = Vector()
    )
    module.bind(Vector(DataDesc("data", Shape(4, 2, 3, 3))), forTraining = false)
    module.setParams(Map.empty, Map.empty)
    holds(module.predict(batch(NDArray.ones(1, 2, 7, 5))).head)(0.5f, 0.5f)
  }

  @Test def whatAShortScopeBindsOrTrainsStaysTheModules(): Unit = scoped {
    val module = linear()
    ResourceScope.using()(module.bind(rows(2), forceRebind = true))
    ResourceScope.using()(module.initOptimizer(optimizer = new SGD(1f, momentum = 0.5f, wd = 0)))
    for (_ <- 1 to 2)
      NDArrayCollector
        .auto()
        .withScope(ResourceScope.using() {
          module.forward(batch(NDArray.ones(1, 2)))
          module.backward(Array(NDArray.ones(1, 1)))
          module.update()
        })
    holds(module.getParams._1("fc_bias"))(1 - 0.5f - 0.75f)
  }

  @Test def whatIsNeverDisposedIsFreedOnceUnreachable(): Unit = leavesNothing {
    val before = handles
    for (size <- 1 to 20) linear().predict(batch(NDArray.ones(size, 2)))
    assertTrue(handles > before)
    Iterator.range(0, 50).takeWhile(_ => handles > before).foreach(_ => Memory.reclaim())
  }

  @Test def severalContextsTakeTheSameStepAsOne(): Unit = scoped {
    for (module <- List(linear(), linear(two))) {
      module.initOptimizer(optimizer = new SGD(4f, wd = 0))
      for (data <- List(matrix(2)(1, 2, 3, 4, 5, 6), matrix(2)(1, 1))) {
        module.forward(batch(data))
        module.backward(Array(NDArray.ones(data.shape.head, 1)))
        module.update()
      }
      holds(module.getParams._1("fc_weight"))(2 - 10, 3 - 13)
      holds(module.predict(batch(matrix(2)(1, 0, 0, 1))).head)(-11, -13)
    }
  }

  @Test def fitLearnsAndACheckpointResumesWithItsMomentum(@TempDir folder: Path): Unit = scoped {
    val prefix = folder.resolve("model").toString
    def choices = new FitParams().setOptimizer(new SGD(0.5f, momentum = 0.9f))
    val module = new Module(classifier)
    module.fit(separable, numEpoch = 5, fitParams = choices)
    same(1f, module.score(separable, new Accuracy).get._2.head)
    holds(NDArray.argmax_channel(module.predict(separable).head))(0, 1, 0, 1, 0)
    module.saveCheckpoint(prefix, 5, saveOptStates = true)
    val resumed = Module.loadCheckpoint(prefix, 5, loadOptimizerStates = true)
    List(module, resumed).foreach(_.fit(separable, fitParams = choices))
    same(module.getParams, resumed.getParams)
  }

  @Test def aChainOfModulesLearns(): Unit = scoped {
    val loss = Symbol.SoftmaxOutput("softmax")(Symbol.Variable("data"))()
    val chain = new SequentialModule()
      .add(new Module(dense(2), labelNames = null))
      .add(new Module(loss), "take_labels" -> true, "auto_wiring" -> true)
    chain.fit(separable, numEpoch = 10, fitParams = new FitParams().setOptimizer(new Adam(0.1f)))
    same(1f, chain.score(separable, new Accuracy).get._2.head)
  }

  @Test def bucketsShareTheirWeights(): Unit = scoped {
    val module =
      new BucketingModule(key => (dense(1) * key.toString.toInt, Vector("data"), null), "1")
    module.bind(rows(1))
    module.initParams(argParams = Map("fc_weight" -> matrix(2)(2, 3), "fc_bias" -> vector(1)))
    module.initOptimizer(optimizer = new SGD(1f, wd = 0))
    def ones(key: String) = new DataBatch(Vector(NDArray.ones(1, 2)), null, null, 0, key, rows(1))
    module.forward(ones("2"))
    holds(module.getOutputsMerged().head)(12)
    module.backward(Array(NDArray.ones(1, 1)))
    module.update()
    holds(module.predict(ones("1")).head)(0)
  }

  @Test def feedForwardTrainsAndAClassifierNamesItsAnswers(@TempDir folder: Path): Unit = scoped {
    val prefix = folder.resolve("model").toString
    val model = FeedForward
      .newBuilder(classifier)
      .setNumEpoch(5)
      .setOptimizer(new SGD(1f))
      .setTrainData(separable)
      .build()
    holds(NDArray.argmax_channel(model.predict(separable).head))(0, 1, 0, 1, 0)
    model.save(prefix, 0)
    Files.writeString(folder.resolve("synset.txt"), "left\r\nright")
    val named = new infer.Classifier(prefix, rows(8))
    same(Vector("right"), named.classify(Vector(Array(0f, 3f)), Some(1)).map(_._1))
    same(
      Vector("left", "right"),
      named.classifyWithNDArray(Vector(matrix(2)(3, 0, 0, 3)), Some(1)).map(_.head._1)
    )
  }

  @Test def aMonitorHearsAReshapedModule(): Unit = scoped {
    val module = linear()
    val monitor = new Monitor(1, NDArray.sum(_).head)
    module.installMonitor(monitor)
    monitor.tic()
    predicts(module, 2)
    assertTrue(monitor.toc().contains((1, "fc_output", "18.0")))
  }
}
