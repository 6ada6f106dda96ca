package org.ebbnet;

/** Where an array lives and is computed on. */
public final class Device {
  private static final int CPU = 1;
  private static final int GPU = 2;
  private static final String[] NAMES = {null, "cpu", "gpu", "cpu_pinned", null, "cpu_shared"};

  private final int type;
  private final int id;

  private Device(int type, int id) {
    this.type = type;
    this.id = id;
  }

  /** The processor. */
  public static Device cpu() {
    return new Device(CPU, 0);
  }

  /** A GPU, counted from 0. */
  public static Device gpu(int id) {
    return of(GPU, id);
  }

  /** A device by MXNet's number for its type. */
  public static Device of(int type, int id) {
    if (type < 0 || type >= NAMES.length || NAMES[type] == null || id < 0) {
      throw new IllegalArgumentException("there is no device of type " + type + ", number " + id);
    }
    return new Device(type, id);
  }

  /** MXNet's number for its type. */
  public int type() {
    return type;
  }

  /** Its number among those of its type. */
  public int id() {
    return id;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Device && ((Device) other).type == type && ((Device) other).id == id;
  }

  @Override
  public int hashCode() {
    return 31 * id + type;
  }

  @Override
  public String toString() {
    return NAMES[type] + "(" + id + ")";
  }
}
