package org.ebbnet.soak

import java.nio.file.{Files, Paths}
import org.apache.mxnet._
import org.apache.mxnet.module.Module
import org.apache.mxnet.optimizer.SGD
import org.ebbnet
import scala.jdk.CollectionConverters._

/** One rank of a job in tests/distributed. It trains in three ways, and writes out the weights. */
object Ranks {
  def main(arguments: Array[String]): Unit = {
    val kind = arguments(0)
    val store = KVStore.create(kind)
    val (rank, ranks) = (store.rank, store.numWorkers)
    val rows = rank until 8 by ranks
    val data =
      rows.flatMap(row => (0 until 3).map(column => math.sin(row * 3 + column).toFloat)).toArray
    val labels = rows.map(row => (row % 3 % 2).toFloat).toArray
    def save(way: String, weights: Array[Float]): Unit =
      Files.write(Paths.get(s"$way-$ranks-$rank.txt"), weights.mkString("\n").getBytes)

    val dense = Symbol.api.FullyConnected(
      data = Some(Symbol.Variable("data")),
      num_hidden = 2,
      name = "dense"
    )
    val graph = Symbol.api.SoftmaxOutput(data = Some(dense), name = "softmax")

    ebbnet.Ebbnet.seed(rank)
    val shapes =
      Map("data" -> ebbnet.Shape.of(rows.size, 3), "softmax_label" -> ebbnet.Shape.of(rows.size))
    val batch = Map(
      "data" -> ebbnet.NDArray.of(data, shapes("data")),
      "softmax_label" -> ebbnet.NDArray.of(labels, shapes("softmax_label"))
    )
    val javaModule = ebbnet.Module.of(ebbnet.Symbol.fromJson(graph.toJson), shapes.asJava)
    javaModule.initialize(ebbnet.Initializer.xavier()).distribute(new ebbnet.KVStore(kind))
    javaModule.fit(List(batch.asJava).asJava, ebbnet.Optimizer.sgd(0.5, 0.9), 10)
    save("java", javaModule.weights.get("dense_weight").toFloatArray)

    val batches = new io.NDArrayIter(
      IndexedSeq(NDArray.array(data, Shape(rows.size, 3))),
      IndexedSeq(NDArray.array(labels, Shape(rows.size))),
      dataBatchSize = rows.size,
      labelName = "softmax_label"
    )
    val scalaModule = new Module(graph)
    scalaModule.fit(
      batches,
      numEpoch = 10,
      fitParams = new module.FitParams()
        .setKVStore(kind)
        .setOptimizer(new SGD(learningRate = 0.5f, momentum = 0.9f))
    )
    save("scala", scalaModule.getParams._1("dense_weight").toArray)

    val weight = NDArray.ones(3) * (rank + 1f)
    store.init("weight", weight)
    store.setOptimizer(new SGD(learningRate = 0.1f))
    for (_ <- 0 until 3)
      store.push(
        "weight",
        NDArray.array(data.grouped(3).toSeq.transpose.map(_.sum).toArray, Shape(3))
      )
    store.pull("weight", weight)
    save("updater", weight.toArray)
  }
}
