package org.ebbnet.soak

import java.lang.management.ManagementFactory
import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import org.ebbnet.Memory

/** Follows the resident memory outside the Java heap, and ends the process if the steps stop. */
final class Meter(steps: Int) {
  private val outsideHeap = new Array[Long](steps)
  @volatile private var done = 0

  private val watchdog = new Thread(() => watch(), "watchdog")
  watchdog.setDaemon(true)
  watchdog.start()

  def step(): Unit = {
    outsideHeap(done) = Meter.residentBytes() - Runtime.getRuntime.totalMemory
    done += 1
    if (done % math.max(1, steps / 10) == 0) {
      val collections =
        ManagementFactory.getGarbageCollectorMXBeans.asScala.map(_.getCollectionCount).sum
      println(
        f"$done%8d  ${outsideHeap(done - 1) / Meter.MiB}%7.1f MiB outside the heap  " +
          f"${Memory.statistics.getLiveHandles}%6d handles  $collections%4d collections"
      )
    }
  }

  /** From the end of the first tenth to the end of the last. Each level is the highest of a
    * twentieth, since what is resident follows the size of the latest batch.
    */
  def growthMiB: Double = {
    def level(end: Int) = outsideHeap.slice(end - math.max(1, steps / 20), end).max
    (level(steps) - level(steps / 10)) / Meter.MiB
  }

  private def watch(): Unit = {
    var seen = -1
    while (seen != done && done < steps) {
      seen = done
      Thread.sleep(Meter.PatienceSeconds * 1000L)
    }
    if (done < steps) {
      println(s"FROZEN: no step for ${Meter.PatienceSeconds} s")
      ManagementFactory.getThreadMXBean.dumpAllThreads(true, true).foreach(print)
      Runtime.getRuntime.halt(3)
    }
  }
}

object Meter {
  private val MiB = 1024.0 * 1024
  private val PatienceSeconds = 60

  private def residentBytes(): Long = {
    val status = Files.readString(Path.of("/proc/self/status"))
    val start = status.indexOf("VmRSS:") + "VmRSS:".length
    status.substring(start, status.indexOf("kB", start)).trim.toLong * 1024
  }
}
