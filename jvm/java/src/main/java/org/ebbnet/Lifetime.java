package org.ebbnet;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What must happen when a {@link Resource} ends. Open lifetimes form one tree, by who owns whom.
 * The tree refers to no resource strongly, so an owner never keeps a forgotten one from the
 * collector.
 */
final class Lifetime extends WeakReference<Resource> implements Runnable {
  private static final Cleaner CLEANER = Cleaner.create();

  /** The owner of whatever has no other. Its monitor guards the links of every lifetime. */
  static final Lifetime ROOT = new Lifetime(null, null, 0);

  private final NativeObject.Kind kind;
  private final long handle;
  private final Class<?> type;
  private final Throwable origin;
  private Cleaner.Cleanable registration;
  private volatile boolean ended;

  private Lifetime owner;
  private Lifetime older;
  private Lifetime newer;
  private Lifetime newestChild;

  /** It was some other resource's to close, so that one alone is reported if it is forgotten. */
  private boolean part;

  private Lifetime(Resource resource, NativeObject.Kind kind, long handle) {
    super(resource);
    this.kind = kind;
    this.handle = handle;
    this.type = resource == null ? Scope.class : resource.getClass();
    this.origin = resource == null ? null : Leaks.origin();
  }

  /** The kind is null for a resource that only owns others. */
  static Lifetime begin(Resource resource, NativeObject.Kind kind, long handle, Lifetime owner) {
    Lifetime lifetime = new Lifetime(resource, kind, handle);
    Cleaner.Cleanable registration = CLEANER.register(resource, lifetime);
    synchronized (ROOT) {
      lifetime.registration = registration;
      // Another thread may have closed the owner since it was chosen.
      lifetime.link(owner.ended ? ROOT : owner);
    }
    Reference.reachabilityFence(resource);
    return lifetime;
  }

  boolean hasEnded() {
    return ended;
  }

  Class<?> type() {
    return type;
  }

  Throwable origin() {
    return origin;
  }

  boolean isBelow(Lifetime other) {
    synchronized (ROOT) {
      Lifetime above = owner;
      while (above != null && above != other) {
        above = above.owner;
      }
      return above != null;
    }
  }

  /** Returns false, and changes nothing, if the new owner has ended. */
  boolean moveTo(Lifetime newOwner) {
    synchronized (ROOT) {
      if (newOwner.ended) {
        return false;
      }
      for (Lifetime above = newOwner; above != null; above = above.owner) {
        if (above == this) {
          throw new IllegalArgumentException("a resource cannot own itself, or its own owner");
        }
      }
      if (!ended) {
        unlink();
        link(newOwner);
      }
      return true;
    }
  }

  /** Ends this and all that it owns. */
  void close() {
    List<Lifetime> ending;
    synchronized (ROOT) {
      if (ended) {
        return;
      }
      unlink();
      ending = withDescendants();
      for (Lifetime lifetime : ending) {
        lifetime.ended = true;
        lifetime.owner = lifetime.older = lifetime.newer = lifetime.newestChild = null;
      }
    }
    for (Lifetime lifetime : ending) {
      lifetime.release();
    }
  }

  /** The resource is unreachable. What it owned may not be, so that passes to its own owner. */
  @Override
  public void run() {
    if (ended) {
      return;
    }
    synchronized (ROOT) {
      if (ended) {
        return;
      }
      ended = true;
      while (newestChild != null) {
        Lifetime child = newestChild;
        boolean wasPart = child.part;
        child.unlink();
        child.link(owner);
        child.part = wasPart;
      }
      unlink();
    }
    release();
    if (!part) {
      Leaks.noteForgotten(this);
    }
  }

  /**
   * Ends those whose resources the collector has found, without waiting for the cleaner's thread.
   */
  static void endUnreachable() {
    for (Lifetime lifetime : open(true)) {
      if (lifetime.get() == null) {
        lifetime.run();
      }
    }
  }

  static List<Lifetime> open(boolean withParts) {
    synchronized (ROOT) {
      List<Lifetime> all = ROOT.withDescendants();
      all.removeIf(lifetime -> lifetime == ROOT || lifetime.part && !withParts);
      return all;
    }
  }

  private void release() {
    registration.clean();
    if (kind != null) {
      Native.free(kind.ordinal(), handle);
    }
  }

  private List<Lifetime> withDescendants() {
    if (newestChild == null && this != ROOT) {
      return List.of(this);
    }
    List<Lifetime> found = new ArrayList<>();
    Deque<Lifetime> waiting = new ArrayDeque<>(List.of(this));
    while (!waiting.isEmpty()) {
      Lifetime lifetime = waiting.remove();
      found.add(lifetime);
      for (Lifetime child = lifetime.newestChild; child != null; child = child.older) {
        waiting.add(child);
      }
    }
    return found;
  }

  private void link(Lifetime newOwner) {
    owner = newOwner;
    part = newOwner.type != Scope.class;
    older = newOwner.newestChild;
    if (older != null) {
      older.newer = this;
    }
    newOwner.newestChild = this;
  }

  private void unlink() {
    if (older != null) {
      older.newer = newer;
    }
    if (newer != null) {
      newer.older = older;
    } else {
      owner.newestChild = older;
    }
    owner = older = newer = null;
  }
}
