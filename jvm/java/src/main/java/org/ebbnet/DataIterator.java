package org.ebbnet;

import java.util.Map;

/** One of MXNet's readers of files. It is for one thread at a time. */
public final class DataIterator extends NativeObject {
  /**
   * Makes an iterator of a kind such as {@code CSVIter}, {@code MNISTIter} or {@code
   * ImageRecordIter}.
   */
  public DataIterator(String kind, Map<String, ?> parameters) {
    this(kind, new Parameters(parameters));
  }

  private DataIterator(String kind, Parameters parameters) {
    super(Kind.ITERATOR, Native.createIterator(kind, parameters.keys, parameters.values));
  }

  /** Reads the next batch, or returns false at the end of a pass. */
  public boolean advance() {
    return Native.advanceIterator(this) != 0;
  }

  /** Starts the next pass. */
  public void reset() {
    Native.resetIterator(this);
  }

  /** The latest batch's examples, for the caller to close. Later batches do not change them. */
  public NDArray data() {
    return new NDArray(Native.iteratorData(this));
  }

  /** Their labels, likewise. */
  public NDArray label() {
    return new NDArray(Native.iteratorLabel(this));
  }

  /** Their numbers in the file. */
  public long[] indices() {
    return Native.iteratorIndices(this);
  }

  /** How many of the last examples only fill the batch up. */
  public int padding() {
    return Native.iteratorPadding(this);
  }
}
