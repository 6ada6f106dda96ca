package org.ebbnet;

import java.util.function.Supplier;

/**
 * Frees every resource that its thread makes while it is the innermost open scope.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   NDArray scores = predictor.predict(NDArray.of(pixels, shape)).get(0);
 *   return scope.keep(scores.apply("argmax", Map.of("axis", 1)));
 * }
 * }</pre>
 */
public final class Scope extends Resource {
  private static final ThreadLocal<Frame> INNERMOST = new ThreadLocal<>();

  private final Frame frame;

  private Scope() {
    frame = new Frame(lifetime, this, innermost());
    INNERMOST.set(frame);
  }

  /** Opens a scope on this thread, inside the one that is open already. */
  public static Scope open() {
    return new Scope();
  }

  /** Runs the action as if no scope were open. */
  public static <T> T outside(Supplier<T> action) {
    return runOwnedBy(Lifetime.ROOT, action);
  }

  /** Lets a resource outlive this scope. It passes to the enclosing one, if there is one. */
  public <T extends Resource> T keep(T resource) {
    Frame outer = Frame.firstOpen(frame.outer);
    if (outer == null || !resource.lifetime.moveTo(outer.owner)) {
      resource.detach();
    }
    return resource;
  }

  @Override
  public void close() {
    super.close();
    innermost();
  }

  static Lifetime currentOwner() {
    Frame frame = innermost();
    return frame == null ? Lifetime.ROOT : frame.owner;
  }

  static <T> T runOwnedBy(Lifetime owner, Supplier<T> action) {
    Frame outer = innermost();
    INNERMOST.set(new Frame(owner, null, outer));
    try {
      return action.get();
    } finally {
      INNERMOST.set(outer);
    }
  }

  /** Drops the frames of scopes that have been closed, out of order or by another thread too. */
  private static Frame innermost() {
    Frame stored = INNERMOST.get();
    Frame open = Frame.firstOpen(stored);
    if (open != stored) {
      INNERMOST.set(open);
    }
    return open;
  }

  private static final class Frame {
    final Lifetime owner;
    final Frame outer;

    /** An open scope must stay reachable, though its variable is never read again. */
    final Scope scope;

    Frame(Lifetime owner, Scope scope, Frame outer) {
      this.owner = owner;
      this.scope = scope;
      this.outer = outer;
    }

    static Frame firstOpen(Frame innermost) {
      Frame frame = innermost;
      while (frame != null && frame.owner.hasEnded()) {
        frame = frame.outer;
      }
      return frame;
    }
  }
}
