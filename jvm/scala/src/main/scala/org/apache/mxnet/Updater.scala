package org.apache.mxnet

import java.io.{ByteArrayInputStream, ByteArrayOutputStream, ObjectInputStream, ObjectOutputStream}
import java.nio.file.{Files, Paths, StandardCopyOption}
import scala.collection.mutable

/** Changes the array `local` in place, by the gradient `recv`. */
trait MXKVStoreUpdater extends Holder {
  def update(key: Int, recv: NDArray, local: NDArray): Unit
}

/** An updater with a state for each key, which can be saved. */
trait MXKVStoreCachedStates {
  protected val states: mutable.HashMap[Int, AnyRef] = mutable.HashMap.empty

  def serializeState(): Array[Byte]
  def deserializeState(bytes: Array[Byte]): Unit
}

private[mxnet] final class OptimizerUpdater(optimizer: Optimizer)
    extends MXKVStoreUpdater
    with MXKVStoreCachedStates {
  def update(key: Int, recv: NDArray, local: NDArray): Unit = {
    requireLive()
    optimizer.update(
      key,
      local,
      recv,
      states.getOrElseUpdate(key, kept(optimizer.createState(key, local)))
    )
  }

  def serializeState(): Array[Byte] = StateFormat.write(states.toList) { case (out, (key, state)) =>
    out.writeInt(key)
    StateFormat.writeBytes(out, optimizer.serializeState(state))
  }

  def deserializeState(bytes: Array[Byte]): Unit =
    for ((key, saved) <- StateFormat.read(bytes)(in => (in.readInt(), StateFormat.readBytes(in)))) {
      val state = if (saved.isEmpty) null else kept(optimizer.deserializeState(saved))
      states.put(key, state).foreach(optimizer.disposeState)
    }

  override def dispose(): Unit = {
    states.values.foreach(optimizer.disposeState)
    states.clear()
    super.dispose()
  }

  /** An optimizer may have taken its state out of every scope. */
  private def kept(make: => AnyRef): AnyRef = {
    val state = holding(make)
    NativeResource.foreachIn(state)(array => resource.own(array.resource))
    state
  }
}

/** MXNet's .states files: counted lists of counted bytes, as the block data of an object stream. */
private[mxnet] object StateFormat {
  def write[A](items: Seq[A])(writeItem: (ObjectOutputStream, A) => Unit): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    val out = new ObjectOutputStream(bytes)
    out.writeInt(items.length)
    items.foreach(writeItem(out, _))
    out.close()
    bytes.toByteArray
  }

  def read[A](bytes: Array[Byte])(readItem: ObjectInputStream => A): List[A] = {
    val in = new ObjectInputStream(new ByteArrayInputStream(bytes))
    List.fill(in.readInt())(readItem(in))
  }

  def writeBytes(out: ObjectOutputStream, bytes: Array[Byte]): Unit = {
    val present = if (bytes == null) Array.emptyByteArray else bytes
    out.writeInt(present.length)
    out.write(present)
  }

  def readBytes(in: ObjectInputStream): Array[Byte] = {
    val count = in.readInt()
    val bytes = in.readNBytes(count)
    if (bytes.length < count) throw new java.io.EOFException("the saved state is cut short")
    bytes
  }

  /** Afterwards the file is complete, or as it was. */
  def save(file: String, updater: MXKVStoreUpdater): Unit = {
    val draft = Paths.get(s"$file.${java.util.UUID.randomUUID}")
    try {
      Files.write(draft, stateful(updater).serializeState())
      Files.move(draft, Paths.get(file), StandardCopyOption.ATOMIC_MOVE)
    } finally Files.deleteIfExists(draft)
  }

  def load(file: String, updater: MXKVStoreUpdater): Unit =
    stateful(updater).deserializeState(Files.readAllBytes(Paths.get(file)))

  private def stateful(updater: MXKVStoreUpdater): MXKVStoreCachedStates = updater match {
    case cached: MXKVStoreCachedStates => cached
    case _ => throw new IllegalArgumentException("there is no updater that keeps states")
  }
}
