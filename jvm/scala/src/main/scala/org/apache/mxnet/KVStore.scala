package org.apache.mxnet

import org.apache.mxnet.Bridge.native
import org.ebbnet
import scala.collection.mutable
import scala.jdk.CollectionConverters._

/** Gathers the gradients of several contexts, by key. Calls run at once, so priorities are moot. */
class KVStore private (peer: ebbnet.KVStore) extends NativeResource {

  /** An updater knows a key by its place in the order of `init`. */
  private val numbers = mutable.Map.empty[String, Int]
  private var installed: MXKVStoreUpdater = null

  private[mxnet] def resource: ebbnet.Resource = peer

  def `type`: String = peer.`type`
  def rank: Int = native(peer.rank)
  def numWorkers: Int = native(peer.workers)
  def barrier(): Unit = native(peer.barrier())

  def init(key: String, value: NDArray): Unit = {
    native(peer.init(key, value.peer))
    numbers.getOrElseUpdate(key, numbers.size)
  }
  def init(keys: Array[String], values: Array[NDArray]): Unit =
    byKey(keys, values)((key, arrays) => arrays.foreach(init(key, _)))

  def push(key: String, values: Array[NDArray]): Unit = native(
    peer.push(key, values.toList.map(_.peer).asJava)
  )
  def push(key: String, values: Array[NDArray], priority: Int): Unit = push(key, values)
  def push(key: String, value: NDArray, priority: Int = 0): Unit = push(key, Array(value))
  def push(keys: Array[String], values: Array[NDArray]): Unit = byKey(keys, values)(push(_, _))
  def push(keys: Array[String], values: Array[NDArray], priority: Int): Unit = push(keys, values)

  def pull(key: String, outs: Array[NDArray]): Unit = native(
    peer.pull(key, outs.toList.map(_.peer).asJava)
  )
  def pull(key: String, outs: Array[NDArray], priority: Int): Unit = pull(key, outs)
  def pull(key: String, out: NDArray, priority: Int = 0): Unit = pull(key, Array(out))
  def pull(keys: Array[String], outs: Array[NDArray]): Unit = byKey(keys, outs)(pull(_, _))
  def pull(keys: Array[String], outs: Array[NDArray], priority: Int): Unit = pull(keys, outs)

  def setUpdater(updater: MXKVStoreUpdater): Unit = {
    native(
      peer.setUpdater((key, pushed, stored) =>
        updater.update(numbers(key), NDArray.adopt(pushed), NDArray.adopt(stored))
      )
    )
    installed = updater
  }

  def setOptimizer(optimizer: Optimizer): Unit = setUpdater(
    peer.capture(() => Optimizer.getUpdater(optimizer))
  )
  def saveOptimizerStates(fname: String): Unit = StateFormat.save(fname, installed)
  def loadOptimizerStates(fname: String): Unit = StateFormat.load(fname, installed)

  private def byKey(keys: Array[String], arrays: Array[NDArray])(
      use: (String, Array[NDArray]) => Unit
  ): Unit = {
    require(
      keys.length == arrays.length,
      s"there are ${keys.length} keys for ${arrays.length} arrays"
    )
    val groups = keys.zip(arrays).groupMap(_._1)(_._2)
    keys.distinct.foreach(key => use(key, groups(key)))
  }
}

object KVStore {
  def create(name: String = "local"): KVStore = new KVStore(native(new ebbnet.KVStore(name)))
}

/** Not built. It is here so that a program with an option for several machines compiles. */
object KVStoreServer {
  def init(env: Map[String, String]): Unit = start()

  def start(dieIfOthersGoOutTimeout: Int = 0): Unit =
    throw new MXNetError(
      "parameter servers are not built. Use 'dist_sync', and start only the workers: mpirun -n 4 java ..."
    )
}
