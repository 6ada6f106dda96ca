package org.apache.mxnet.util

import scala.language.implicitConversions

/** Lets a call of `NDArray.api` or `Symbol.api` leave out `Some`. */
object OptionConversion {
  implicit def someWrapper[A](noSome: A): Option[A] = Option(noSome)
}
