package org.apache.mxnet

import java.io.IOException
import java.util.Locale
import org.apache.mxnet.Bridge.orEmpty
import org.slf4j.LoggerFactory

class Model

/** Reads and writes a checkpoint's two files, `prefix-symbol.json` and `prefix-0000.params`. */
object Model {
  private[mxnet] type Arrays = Map[String, NDArray]

  /** The graph, its weights and its auxiliary states. */
  def loadCheckpoint(
      prefix: String,
      epoch: Int
  ): (Symbol, Map[String, NDArray], Map[String, NDArray]) =
    ResourceScope.using() {
      val symbol = Symbol.load(s"$prefix-symbol.json")
      val (weights, states) = loadParams(fileName(prefix, epoch, "params"))
      (symbol, weights, states)
    }

  def saveCheckpoint(
      prefix: String,
      epoch: Int,
      symbol: Symbol,
      argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray]
  ): Unit = {
    val file = fileName(prefix, epoch, "params")
    symbol.save(s"$prefix-symbol.json")
    saveParams(file, argParams, auxParams)
    LoggerFactory.getLogger(classOf[Model]).info(s"Saved checkpoint to $file")
  }

  private[mxnet] def fileName(prefix: String, epoch: Int, extension: String): String =
    "%s-%04d.%s".formatLocal(Locale.ROOT, prefix, epoch, extension)

  private[mxnet] def saveParams(file: String, weights: Arrays, states: Arrays): Unit = {
    def marked(mark: String, arrays: Arrays) = orEmpty(arrays).map { case (name, a) =>
      (mark + name, a)
    }
    NDArray.save(file, marked("arg:", weights) ++ marked("aux:", states))
  }

  private[mxnet] def loadParams(file: String): (Arrays, Arrays) = {
    val all = NDArray.load2Map(file)
    for (name <- all.keys if !name.contains(':'))
      throw new IOException(s"'$name' in $file is marked neither arg: nor aux:")
    def marked(mark: String) = all.collect {
      case (name, a) if name.startsWith(mark) => (name.drop(mark.length), a)
    }
    (marked("arg:"), marked("aux:"))
  }
}
