package org.ebbnet;

import java.util.function.Supplier;

/**
 * Something that holds native memory until it is closed. It belongs to the {@link Scope} that was
 * open when it was made, if any. One that is never closed is freed after it becomes unreachable.
 *
 * <p>Use after close throws {@link IllegalStateException}, and a second close does nothing. Any
 * thread may close it at any time: a call that has begun in the native library finishes first.
 */
public abstract class Resource implements AutoCloseable {
  final Lifetime lifetime;

  /** Makes a resource that holds only what it is given through {@link #own} or {@link #capture}. */
  protected Resource() {
    this(null, 0);
  }

  @SuppressWarnings("this-escape") // only a weak reference is kept
  Resource(NativeObject.Kind kind, long handle) {
    lifetime = Lifetime.begin(this, kind, handle, Scope.currentOwner());
  }

  /** Frees this, and all that it owns. */
  @Override
  public void close() {
    lifetime.close();
  }

  /** Whether this, or an owner of it, has been closed. */
  public final boolean isClosed() {
    return lifetime.hasEnded();
  }

  /**
   * Takes a resource from its scope or owner, to close it with this one. If this one is closed
   * already, the other is closed now, and the call throws.
   */
  public final <T extends Resource> T own(T other) {
    if (!other.lifetime.moveTo(lifetime)) {
      other.close();
      throw closedError();
    }
    return other;
  }

  /** Whether closing this would close the other, through any number of owners between. */
  public final boolean owns(Resource other) {
    return other.lifetime.isBelow(lifetime);
  }

  /** Runs the action, and owns the resources that it makes on this thread. */
  public final <T> T capture(Supplier<T> action) {
    requireOpen();
    return Scope.runOwnedBy(lifetime, action);
  }

  /** Leaves this resource's scope or owner, so that it lasts until its own close. */
  public final void detach() {
    lifetime.moveTo(Lifetime.ROOT);
  }

  /** Throws if this has been closed. */
  protected final void requireOpen() {
    if (isClosed()) {
      throw closedError();
    }
  }

  private IllegalStateException closedError() {
    return new IllegalStateException(
        "this " + getClass().getSimpleName() + " was used after it was closed");
  }
}
