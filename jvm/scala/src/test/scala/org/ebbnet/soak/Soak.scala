package org.ebbnet.soak

import java.nio.file.{Files, Path}
import java.util.Random
import java.util.concurrent.atomic.{AtomicBoolean, AtomicReference}
import java.util.concurrent.{CompletableFuture, TimeUnit}

import scala.util.Using

import org.apache.mxnet.module.Module
import org.apache.mxnet.{DataBatch, DataDesc, Model, NDArray, Shape}
import org.ebbnet.Predictor

/** What `make soak-jvm` runs. It needs a pre-touched heap of a fixed size. */
object Soak {

  /** `limitMiB` is the growth that fails it. */
  private final case class Scenario(steps: Int, limitMiB: Int, run: (Workload, Int, Meter) => Unit)

  private val scenarios = Map(
    "resize" -> Scenario(10000, 5, resize(dispose = true)),
    // Memory rises and falls between collections, by the 64 MiB that prompts one.
    "forget" -> Scenario(10000, 64, resize(dispose = false)),
    "threads" -> Scenario(10000, 16, threads),
    "reload" -> Scenario(200, 32, reload)
  )

  def main(arguments: Array[String]): Unit = arguments.toList match {
    case name :: side :: rest
        if scenarios.contains(name) && rest.size <= 1 && (side :: rest).forall(
          _.toIntOption.exists(_ >= 20)
        ) =>
      val scenario = scenarios(name)
      val steps = rest.headOption.fold(scenario.steps)(_.toInt)
      val growth = measure(name, side.toInt, steps)
      val passed = growth < scenario.limitMiB
      println(
        f"${if (passed) "Passed" else "FAILED"}: over the last ${steps - steps / 10} steps, with a limit of ${scenario.limitMiB} MiB, it grew by $growth%.1f MiB"
      )
      sys.exit(if (passed) 0 else 1)
    case _ =>
      System.err.println(
        s"usage: Soak ${scenarios.keys.mkString("|")} SIDE [STEPS], with both at least 20"
      )
      sys.exit(2)
  }

  def measure(name: String, side: Int, steps: Int): Double = {
    println(s"Scenario '$name': $steps steps of SqueezeNet 1.1 at $side x $side")
    val folder = Files.createTempDirectory("ebbnet-soak")
    try {
      val workload = new Workload(folder, side)
      val meter = new Meter(steps)
      scenarios(name).run(workload, steps, meter)
      meter.growthMiB
    } finally {
      Using.resource(Files.list(folder))(_.forEach((file: Path) => Files.delete(file)))
      Files.delete(folder)
    }
  }

  /** A Module that is bound at 32, and given a batch of any size up to that. */
  private def resize(dispose: Boolean)(workload: Workload, steps: Int, meter: Meter): Unit = {
    def shape(size: Int) = Shape(size, 3, workload.side, workload.side)
    val (symbol, weights, states) = Model.loadCheckpoint(workload.prefix.toString, 0)
    val module = new Module(symbol, labelNames = IndexedSeq.empty[String])
    module.bind(IndexedSeq(DataDesc("data", shape(32))), forTraining = false)
    module.setParams(weights, states)
    val random = new Random(2)
    for (_ <- 1 to steps) {
      workload.run(random, 32) { (pixels, size) =>
        val input = NDArray.array(pixels, shape(size))
        val outputs = module.predict(
          new DataBatch(IndexedSeq(input), IndexedSeq.empty[NDArray], IndexedSeq.fill(size)(0L), 0)
        )
        val scores = outputs.head.toArray
        if (dispose) (input +: outputs).foreach(_.dispose())
        scores
      }
      meter.step()
    }
  }

  /** A new thread for each prediction. */
  private def threads(workload: Workload, steps: Int, meter: Meter): Unit =
    Using.resource(Predictor.load(workload.prefix, 0)) { predictor =>
      val random = new Random(2)
      for (_ <- 1 to steps) {
        onNewThread(() => serve(workload, predictor, random)).join()
        meter.step()
      }
    }

  /** The model is replaced, and the old one closed, under eight threads that never pause. */
  private def reload(workload: Workload, steps: Int, meter: Meter): Unit = {
    val current = new AtomicReference(Predictor.load(workload.prefix, 0))
    val done = new AtomicBoolean
    val servers = (1 to 8).map { seed =>
      val random = new Random(seed.toLong)
      onNewThread { () =>
        while (!done.get) {
          val predictor = current.get
          try serve(workload, predictor, random)
          catch { case _: IllegalStateException if predictor ne current.get => () }
        }
      }
    }
    for (_ <- 1 to steps) {
      current.getAndSet(Predictor.load(workload.prefix, 0)).close()
      TimeUnit.MILLISECONDS.sleep(100)
      meter.step()
    }
    done.set(true)
    servers.foreach(_.join())
    current.get.close()
  }

  private def serve(workload: Workload, predictor: Predictor, random: Random): Unit =
    workload.run(random, 4)((pixels, size) => predictor.predict(pixels, workload.shape(size)))

  private def onNewThread(task: Runnable): CompletableFuture[Void] =
    CompletableFuture.runAsync(task, (wrapped: Runnable) => new Thread(wrapped).start())
}
