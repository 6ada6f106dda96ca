package org.ebbnet;

/** What JMX shows as {@code org.ebbnet:type=Memory}. {@link Memory} describes each part. */
public interface MemoryMXBean {
  /** Tensors and metadata together. */
  long getNativeBytes();

  /** The same by use. */
  MemoryStatistics getStatistics();

  /** See {@link Memory#promptedCollections}. */
  long getPromptedCollections();

  /** See {@link Memory#forgottenResources}. */
  long getForgottenResources();

  /** Whether the places where resources are made are being recorded. */
  boolean isTrackingLeaks();

  /** See {@link Memory#trackLeaks}. */
  void setTrackingLeaks(boolean on);

  /** See {@link Memory#describeOpenResources}. */
  String describeOpenResources();

  /** See {@link Memory#reclaim}. */
  void reclaim();
}
