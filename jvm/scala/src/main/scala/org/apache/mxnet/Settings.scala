package org.apache.mxnet

/** Something whose setters return it, so that they chain. */
private[mxnet] trait Settings[Self] { self: Self =>
  protected def after(change: => Unit): Self = {
    change
    self
  }
}
