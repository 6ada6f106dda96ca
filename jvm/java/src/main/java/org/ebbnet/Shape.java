package org.ebbnet;

import java.util.Arrays;
import java.util.stream.Collectors;

/** The extents of an array, outermost first. */
public final class Shape {
  private final long[] dims;

  private Shape(long[] dims) {
    this.dims = dims;
  }

  /** A shape with these extents. */
  public static Shape of(long... dims) {
    return new Shape(dims.clone());
  }

  /** The number of axes. */
  public int rank() {
    return dims.length;
  }

  /** The extent of an axis. A negative one counts from the end. */
  public long get(int axis) {
    if (axis < -dims.length || axis >= dims.length) {
      throw new IndexOutOfBoundsException("the shape " + this + " has no axis " + axis);
    }
    return dims[axis < 0 ? axis + dims.length : axis];
  }

  /** The number of elements. */
  public long size() {
    long size = 1;
    for (long extent : dims) {
      size = Math.multiplyExact(size, extent);
    }
    return size;
  }

  /** A copy of the extents. */
  public long[] toArray() {
    return dims.clone();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape && Arrays.equals(((Shape) other).dims, dims);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(dims);
  }

  @Override
  public String toString() {
    return Arrays.stream(dims).mapToObj(Long::toString).collect(Collectors.joining(", ", "(", ")"));
  }
}
