package org.apache.mxnet

import org.ebbnet.Ebbnet
import scala.collection.mutable

/** A setting that one thread may replace for the length of a block. */
private[mxnet] final class Ambient[A](default: A) {
  private val replacement = ThreadLocal.withInitial[A](() => default)

  def value: A = replacement.get

  def during[T](chosen: A)(body: => T): T = {
    val before = value
    replacement.set(chosen)
    try body
    finally replacement.set(before)
  }
}

/** Gives attributes to every symbol that is made inside `withScope`. */
class AttrScope(attr: Map[String, String] = Map.empty) {
  def get(userDefinedAttr: Option[Map[String, String]]): Map[String, String] =
    userDefinedAttr.fold(attr)(attr ++ _)

  def withScope[T](body: => T): T =
    AttrScope.innermost.during(AttrScope(AttrScope.current.get(Some(attr))))(body)
}

object AttrScope {
  private val innermost = new Ambient(AttrScope())

  def apply(attr: Map[String, String] = Map.empty): AttrScope = new AttrScope(attr)
  def current: AttrScope = innermost.value
}

/** Numbers the nodes that were given no name. */
class NameManager {
  val counter: mutable.Map[String, Int] = mutable.Map.empty

  def get(name: Option[String], hint: String): String = name.getOrElse(synchronized {
    val number = counter.getOrElse(hint, 0)
    counter(hint) = number + 1
    s"$hint$number"
  })

  def withScope[T](body: => T): T = NameManager.innermost.during(this)(body)
}

object NameManager {
  private val innermost = new Ambient(new NameManager)

  def current: NameManager = innermost.value
}

/** Chooses whether a rank or an extent of 0 is real, as in NumPy, or unknown. */
class NumpyScope(var isCompatible: Boolean) {
  def withScope[T](body: => T): T = {
    val before = NumpyScope.setNumpyShape(isCompatible)
    try body
    finally NumpyScope.setNumpyShape(before)
  }
}

object NumpyScope {
  def isNumpyShape: Boolean = Ebbnet.hasNumpyShapes
  def setNumpyShape(isNpComp: Boolean): Boolean = Ebbnet.setNumpyShapes(isNpComp)
  def enableNumpyShape: NumpyScope = new NumpyScope(true)
  def disableNumpyShape: NumpyScope = new NumpyScope(false)
}
