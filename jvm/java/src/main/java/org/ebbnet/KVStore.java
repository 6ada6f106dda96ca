package org.ebbnet;

import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** Gathers the gradients of several devices or processes, by name. */
public final class KVStore extends NativeObject {
  private final String type;
  private volatile Native.Listener updater;

  /**
   * Makes a store of the type {@code local}, {@code device}, {@code dist_sync} or {@code
   * dist_device_sync}. The last two wait for every rank of the MPI job.
   */
  public KVStore(String type) {
    super(Kind.STORE, Native.createStore(type));
    this.type = type;
  }

  /** Its type. */
  public String type() {
    return type;
  }

  /** Stores the first value of a key. Among several workers, it is that of rank 0. */
  public void init(String key, NDArray value) {
    Native.initStore(this, new String[] {key}, array(List.of(value)));
  }

  /** Sums the values. The sum goes to the updater or, without one, replaces what is stored. */
  public void push(String key, List<NDArray> values) {
    Native.push(this, repeat(key, values.size()), array(values), updater);
  }

  /** Copies what is stored to each of the arrays. */
  public void pull(String key, List<NDArray> destinations) {
    Native.pull(this, repeat(key, destinations.size()), array(destinations));
  }

  /** Sets what a push does with its sum. It runs on the thread that pushes. */
  public void setUpdater(Updater chosen) {
    Objects.requireNonNull(chosen, "updater");
    updater = chosen::update;
    Native.startUpdating(this);
  }

  /** This process's number among the workers. */
  public int rank() {
    return Native.storeRank(this);
  }

  /** The number of workers. */
  public int workers() {
    return Native.storeWorkers(this);
  }

  /** Waits until every worker has come here. */
  public void barrier() {
    Native.barrier(this);
  }

  private static String[] repeat(String key, int count) {
    return Collections.nCopies(count, key).toArray(new String[0]);
  }

  /** Changes a stored array in place. Both arrays are closed when it returns. */
  public interface Updater {
    /** Applies a pushed sum to what the key holds. */
    void update(String key, NDArray pushed, NDArray stored);
  }
}
