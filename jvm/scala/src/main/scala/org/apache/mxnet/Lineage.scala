package org.apache.mxnet

import java.lang.ref.WeakReference
import org.ebbnet.Resource
import scala.collection.immutable.HashSet

/** The arrays that a result was computed from, at any remove, for `disposeDeps`. It keeps none of
  * them alive, and drops those that are gone whenever it has doubled, so a long loop stays bounded.
  */
private[mxnet] final class Lineage private (
    private val sources: HashSet[WeakReference[Resource]],
    private val pruneAbove: Int
) {

  /** Disposes the sources, except those of the other lineage, which remain. */
  def disposeExcept(spared: Lineage): Lineage = {
    val (kept, doomed) = sources.partition(spared.sources)
    doomed.foreach(source => Option(source.get).foreach(_.close()))
    new Lineage(kept, pruneAbove)
  }
}

private[mxnet] object Lineage {
  private val Slack = 32
  val Empty = new Lineage(HashSet.empty, Slack)

  def of(inputs: Seq[NDArray]): Lineage = {
    val all = inputs.foldLeft(Empty.sources) { (found, input) =>
      found.concat(input.lineage.sources) + input.weakly
    }
    val limit = inputs.foldLeft(Slack)(_ max _.lineage.pruneAbove)
    if (all.size <= limit) new Lineage(all, limit)
    else {
      val live = all.filter(source => Option(source.get).exists(!_.isClosed))
      new Lineage(live, 2 * live.size + Slack)
    }
  }
}
