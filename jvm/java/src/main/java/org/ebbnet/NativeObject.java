package org.ebbnet;

import java.util.Collection;
import java.util.Objects;

/** A resource that is one handle of the native library. */
public abstract class NativeObject extends Resource {
  /** In the order of the native table of functions that free them. */
  enum Kind {
    ARRAY,
    SYMBOL,
    EXECUTOR,
    MODEL,
    STORE,
    ITERATOR
  }

  static final NativeObject[] NONE = {};

  /** The native side reads this. */
  final long handle;

  NativeObject(Kind kind, long handle) {
    super(kind, handle);
    this.handle = handle;
    Pressure.check();
  }

  static NativeObject[] array(Collection<? extends NativeObject> objects) {
    NativeObject[] array = objects.toArray(NONE);
    for (NativeObject object : array) {
      Objects.requireNonNull(object, "a list of arrays or symbols holds null");
    }
    return array;
  }
}
