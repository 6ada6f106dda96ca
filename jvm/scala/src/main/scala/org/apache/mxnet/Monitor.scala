package org.apache.mxnet

import org.apache.mxnet.Bridge.vector
import org.slf4j.LoggerFactory
import scala.collection.mutable

/** Hears each result of a pass. The array is disposed when the call returns. */
trait MXMonitorCallback {
  def invoke(name: String, arr: NDArray): Unit
}

/** Every `interval` batches, takes a statistic of each array between `tic` and `toc`. The default
  * is the root mean square.
  */
class Monitor(protected val interval: Int, protected var statFunc: NDArray => NDArray = null) {
  private val readings = mutable.Queue.empty[(Int, String, String)]
  private var executors = List.empty[Executor]
  private var batches = 0
  private var listening = false

  if (statFunc == null) statFunc = array => NDArray.norm(array) / math.sqrt(array.size.toDouble)

  val statHelper: MXMonitorCallback = (name, array) =>
    if (listening) ResourceScope.using() {
      val values = statFunc(array).toArray
      val text = if (values.length == 1) values.mkString else values.mkString("[", ",", "]")
      readings.enqueue((batches, name, text))
      ()
    }

  def install(exe: Executor): Unit = {
    exe.setMonitorCallback(statHelper)
    executors = executors.filterNot(old => old.isDisposed || (old eq exe)) :+ exe
  }

  def tic(): Unit = {
    if (batches % interval == 0) {
      readings.clear()
      listening = true
    }
    batches += 1
  }

  /** The batch's number, the array's name and its statistic. */
  def toc(): mutable.Queue[(Int, String, String)] = {
    for (executor <- executors if !executor.isDisposed)
      vector(executor.peer.argumentNames).lazyZip(executor.argArrays).foreach(statHelper.invoke)
    listening = false
    mutable.Queue.from(readings.removeAll())
  }

  def tocPrint(): Unit = for ((batch, name, text) <- toc())
    LoggerFactory.getLogger(classOf[Monitor]).info(s"Batch: $batch $name $text")
}
