package org.ebbnet;

/** What the native library held at one moment. */
public final class MemoryStatistics {
  private final long[] fields;

  MemoryStatistics(long[] fields) {
    this.fields = fields;
  }

  /** Weights, packed weights, activations and arrays together. The limit caps this. */
  public long getTensorBytes() {
    return fields[0];
  }

  /** The most that the tensors have taken. */
  public long getPeakTensorBytes() {
    return fields[1];
  }

  /** The limit, or 0 if there is none. */
  public long getLimitBytes() {
    return fields[2];
  }

  /** Weights as read from checkpoints, and constants folded from them. */
  public long getWeightBytes() {
    return fields[3];
  }

  /** Weights that are rearranged for a kernel. */
  public long getPackedBytes() {
    return fields[4];
  }

  /** The arenas that passes work in. */
  public long getActivationBytes() {
    return fields[5];
  }

  /** Arrays, inputs and outputs. */
  public long getArrayBytes() {
    return fields[6];
  }

  /** Graphs, plans and other small objects. */
  public long getMetadataBytes() {
    return fields[7];
  }

  /** The native objects that are open. */
  public long getLiveHandles() {
    return fields[8];
  }

  /** The part of the tensors' memory that is free, and kept briefly for reuse. */
  public long getCachedBytes() {
    return fields[9];
  }

  /** The part of the tensors' memory that is on GPUs. */
  public long getGpuBytes() {
    return fields[10];
  }

  /** The most that the tensors have taken on GPUs. */
  public long getPeakGpuBytes() {
    return fields[11];
  }

  @Override
  public String toString() {
    return getTensorBytes()
        + " bytes of tensors, "
        + getMetadataBytes()
        + " bytes of metadata, "
        + getLiveHandles()
        + " handles";
  }
}
