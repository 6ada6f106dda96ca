package org.ebbnet;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;

/** Puts {@link Memory} on the platform's MBean server. */
final class MemoryBean implements MemoryMXBean {
  private static final String NAME = "org.ebbnet:type=Memory";

  static void register() {
    if (Boolean.parseBoolean(System.getProperty("ebbnet.jmx", "true"))
        && ModuleLayer.boot().findModule("java.management").isPresent()) {
      Registration.run();
    }
  }

  @Override
  public long getNativeBytes() {
    MemoryStatistics statistics = Memory.statistics();
    return statistics.getTensorBytes() + statistics.getMetadataBytes();
  }

  @Override
  public MemoryStatistics getStatistics() {
    return Memory.statistics();
  }

  @Override
  public long getPromptedCollections() {
    return Memory.promptedCollections();
  }

  @Override
  public long getForgottenResources() {
    return Memory.forgottenResources();
  }

  @Override
  public boolean isTrackingLeaks() {
    return Leaks.isTracking();
  }

  @Override
  public void setTrackingLeaks(boolean on) {
    Memory.trackLeaks(on);
  }

  @Override
  public String describeOpenResources() {
    return Memory.describeOpenResources();
  }

  @Override
  public void reclaim() {
    Memory.reclaim();
  }

  /** A class of its own, so that a runtime without JMX never links it. */
  private static final class Registration {
    static void run() {
      try {
        // Each class loader that holds the jar has its own copy of the library.
        for (int copy = 1; !tryName(copy == 1 ? NAME : NAME + ",copy=" + copy); copy++) {
          Leaks.LOG.log(System.Logger.Level.DEBUG, "another class loader has loaded Ebbnet");
        }
      } catch (JMException | SecurityException refused) {
        Leaks.LOG.log(System.Logger.Level.WARNING, "cannot register " + NAME, refused);
      }
    }

    private static boolean tryName(String name) throws JMException {
      try {
        ManagementFactory.getPlatformMBeanServer()
            .registerMBean(new MemoryBean(), new ObjectName(name));
        return true;
      } catch (InstanceAlreadyExistsException taken) {
        return false;
      }
    }
  }
}
