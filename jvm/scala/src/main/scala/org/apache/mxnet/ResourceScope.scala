package org.apache.mxnet

import org.ebbnet.Scope

/** Frees the resources that its thread makes between its construction and `close`. */
class ResourceScope extends AutoCloseable {
  private val scope = Scope.open()

  def contains(resource: NativeResource): Boolean = scope.owns(resource.resource)
  def add(resource: NativeResource): Unit = scope.own(resource.resource)
  def remove(resource: NativeResource): Unit = if (contains(resource)) resource.resource.detach()

  def moveToOuterScope(resource: NativeResource): Unit =
    if (contains(resource)) scope.keep(resource.resource)

  override def close(): Unit = scope.close()
}

object ResourceScope {

  /** Runs the body and closes the scope. The resources in its result pass to the enclosing one. */
  def using[A](scope: ResourceScope = null)(body: => A): A = {
    val active = if (scope == null) new ResourceScope else scope
    try {
      val result = active.scope.capture(() => body)
      NativeResource.foreachIn(result)(active.moveToOuterScope)
      result
    } finally active.close()
  }
}
