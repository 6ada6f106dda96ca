package org.ebbnet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * An array of any rank in native memory. Elements pass to and from Java in row-major order, and are
 * converted if the Java type differs from the array's. Buffers hold the array's own type.
 */
public final class NDArray extends NativeObject {
  private static final int DESCRIPTION_HEAD = 4;
  private static final int BYTES = DType.INT8.ordinal();
  private static final int LONGEST_JAVA_ARRAY = Integer.MAX_VALUE - 8;

  NDArray(long handle) {
    super(Kind.ARRAY, handle);
  }

  static List<NDArray> adopt(long[] handles) {
    List<NDArray> arrays = new ArrayList<>(handles.length);
    for (long handle : handles) {
      arrays.add(handle == 0 ? null : new NDArray(handle));
    }
    return Collections.unmodifiableList(arrays);
  }

  /** Zeros of float32, on the CPU. */
  public static NDArray zeros(Shape shape) {
    return zeros(shape, DType.FLOAT32, Device.cpu());
  }

  /** Zeros. */
  public static NDArray zeros(Shape shape, DType dtype, Device device) {
    return new NDArray(
        Native.createArray(shape.toArray(), dtype.ordinal(), device.type(), device.id()));
  }

  /** Ones of float32, on the CPU. */
  public static NDArray ones(Shape shape) {
    return zeros(shape).fill(1);
  }

  /** A copy of the elements, as float32. */
  public static NDArray of(float[] elements, Shape shape) {
    return of(elements, elements.length, DType.FLOAT32, shape);
  }

  /** A copy of the elements, as float64. */
  public static NDArray of(double[] elements, Shape shape) {
    return of(elements, elements.length, DType.FLOAT64, shape);
  }

  /** A copy of the elements, as int32. */
  public static NDArray of(int[] elements, Shape shape) {
    return of(elements, elements.length, DType.INT32, shape);
  }

  /** A copy of the elements, as int64. */
  public static NDArray of(long[] elements, Shape shape) {
    return of(elements, elements.length, DType.INT64, shape);
  }

  /** A copy of the elements, as uint8. */
  public static NDArray of(byte[] elements, Shape shape) {
    return of(elements, elements.length, DType.UINT8, shape);
  }

  private static NDArray of(Object elements, int count, DType dtype, Shape shape) {
    requireCount(shape, count);
    NDArray array = zeros(shape, dtype, Device.cpu());
    try {
      Native.writeArray(array, elements, dtype.ordinal(), 0);
      return array;
    } catch (RuntimeException failure) {
      array.close();
      throw failure;
    }
  }

  /**
   * An array whose elements are those of a direct buffer, from its position on. Nothing is copied:
   * each sees what the other writes. The array keeps the buffer reachable.
   */
  public static NDArray wrap(ByteBuffer buffer, Shape shape, DType dtype) {
    if (!buffer.isDirect()) {
      throw new IllegalArgumentException("only a direct buffer can be wrapped; use copyFrom");
    }
    if (buffer.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    int position = checkedPosition(buffer, shape, dtype);
    return new NDArray(
        Native.wrapBuffer(
            buffer, position, shape.toArray(), dtype.dlpackCode(), 8 * dtype.bytes()));
  }

  /** Reads what {@link #serialize} wrote. */
  public static NDArray deserialize(byte[] bytes) {
    return new NDArray(Native.deserializeArray(bytes));
  }

  /** Its shape. */
  public Shape shape() {
    long[] description = Native.describeArray(this);
    return Shape.of(Arrays.copyOfRange(description, DESCRIPTION_HEAD, description.length));
  }

  /** The type of its elements. */
  public DType dtype() {
    return DType.of((int) Native.describeArray(this)[0]);
  }

  /** Where it lives. */
  public Device device() {
    long[] description = Native.describeArray(this);
    return Device.of((int) description[1], (int) description[2]);
  }

  /** Whether it is dense. {@link Sparse} reads the parts of one that is not. */
  public StorageType storageType() {
    return StorageType.values()[Math.max(0, (int) Native.describeArray(this)[3])];
  }

  /** A copy of its elements. */
  public float[] toFloatArray() {
    float[] elements = new float[javaLength()];
    read(elements, DType.FLOAT32);
    return elements;
  }

  /** A copy of its elements. */
  public double[] toDoubleArray() {
    double[] elements = new double[javaLength()];
    read(elements, DType.FLOAT64);
    return elements;
  }

  /** A copy of its elements. */
  public int[] toIntArray() {
    int[] elements = new int[javaLength()];
    read(elements, DType.INT32);
    return elements;
  }

  /** A copy of its elements. */
  public long[] toLongArray() {
    long[] elements = new long[javaLength()];
    read(elements, DType.INT64);
    return elements;
  }

  /** Its one element. */
  public double item() {
    requireCount(shape(), 1);
    return toDoubleArray()[0];
  }

  /** Replaces its elements. */
  public NDArray copyFrom(float[] elements) {
    return write(elements, elements.length, DType.FLOAT32);
  }

  /** Replaces its elements. */
  public NDArray copyFrom(double[] elements) {
    return write(elements, elements.length, DType.FLOAT64);
  }

  /** Replaces its elements with those of an array of the same shape, of any type or device. */
  public NDArray copyFrom(NDArray source) {
    Operator.named("_copyto").invokeInto(List.of(source), Map.of(), List.of(this));
    return this;
  }

  /** Replaces its elements with a buffer's, and moves the buffer's position past them. */
  public NDArray copyFrom(ByteBuffer source) {
    Shape shape = shape();
    DType dtype = dtype();
    int position = checkedPosition(source, shape, dtype);
    int bytes = (int) (shape.size() * dtype.bytes());
    if (source.isDirect()) {
      Native.writeArray(this, source, BYTES, position);
    } else if (source.hasArray()) {
      Native.writeArray(this, source.array(), BYTES, source.arrayOffset() + position);
    } else {
      byte[] copy = new byte[bytes];
      source.duplicate().get(copy);
      Native.writeArray(this, copy, BYTES, 0);
    }
    source.position(position + bytes);
    return this;
  }

  /** Writes its elements to a buffer, and moves the buffer's position past them. */
  public void copyTo(ByteBuffer destination) {
    if (destination.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    Shape shape = shape();
    DType dtype = dtype();
    int position = checkedPosition(destination, shape, dtype);
    if (destination.isDirect()) {
      Native.readArray(this, destination, BYTES, position);
    } else {
      Native.readArray(this, destination.array(), BYTES, destination.arrayOffset() + position);
    }
    destination.position(position + (int) (shape.size() * dtype.bytes()));
  }

  /** Sets every element. */
  public NDArray fill(double value) {
    Map<String, Object> parameters =
        Map.of("shape", shape(), "dtype", dtype(), "value", value, "ctx", device());
    Operator.named("_full").invokeInto(List.of(), parameters, List.of(this));
    return this;
  }

  /** A new array with the same elements. */
  public NDArray copy() {
    return apply("_copy", Map.of());
  }

  /** A copy with another element type. */
  public NDArray to(DType dtype) {
    return apply("Cast", Map.of("dtype", dtype));
  }

  /** A dense copy on a device. */
  public NDArray to(Device device) {
    try (Scope scope = Scope.open()) {
      return scope.keep(zeros(shape(), dtype(), device).copyFrom(this));
    }
  }

  /** A copy that is stored another way. */
  public NDArray to(StorageType storage) {
    return apply("cast_storage", Map.of("stype", storage));
  }

  /** Another object for the same elements. They last until both are closed. */
  public NDArray share() {
    return new NDArray(Native.shareArray(this));
  }

  /** A view of the rows from {@code begin} up to {@code end}. */
  public NDArray slice(long begin, long end) {
    return new NDArray(Native.sliceArray(this, begin, end));
  }

  /** A view of one row. */
  public NDArray at(long index) {
    return new NDArray(Native.arrayRow(this, index));
  }

  /** A view under another shape, which may hold the codes of the operator Reshape, such as -1. */
  public NDArray reshape(Shape shape) {
    return reshape(shape, false);
  }

  /** The same. With {@code reverse}, the codes are read from the right. */
  public NDArray reshape(Shape shape, boolean reverse) {
    return new NDArray(Native.reshapeArray(this, shape.toArray(), reverse));
  }

  /** The first result of an operator on this array and others. */
  public NDArray apply(String operator, Map<String, ?> parameters, NDArray... others) {
    List<NDArray> inputs = new ArrayList<>(List.of(this));
    inputs.addAll(List.of(others));
    List<NDArray> results = Operator.named(operator).invoke(inputs, parameters);
    results.subList(1, results.size()).forEach(NDArray::close);
    return results.get(0);
  }

  /** The sum, element by element, with broadcasting. */
  public NDArray add(NDArray other) {
    return apply("broadcast_add", Map.of(), other);
  }

  /** The sum of each element and a number. */
  public NDArray add(double scalar) {
    return apply("_plus_scalar", Map.of("scalar", scalar));
  }

  /** The difference, element by element, with broadcasting. */
  public NDArray subtract(NDArray other) {
    return apply("broadcast_sub", Map.of(), other);
  }

  /** The difference of each element and a number. */
  public NDArray subtract(double scalar) {
    return apply("_minus_scalar", Map.of("scalar", scalar));
  }

  /** The product, element by element, with broadcasting. */
  public NDArray multiply(NDArray other) {
    return apply("broadcast_mul", Map.of(), other);
  }

  /** The product of each element and a number. */
  public NDArray multiply(double scalar) {
    return apply("_mul_scalar", Map.of("scalar", scalar));
  }

  /** The quotient, element by element, with broadcasting. */
  public NDArray divide(NDArray other) {
    return apply("broadcast_div", Map.of(), other);
  }

  /** The quotient of each element and a number. */
  public NDArray divide(double scalar) {
    return apply("_div_scalar", Map.of("scalar", scalar));
  }

  /** Throws the error of a kernel that failed on the way to this array, as a read would. */
  public void waitToRead() {
    Native.waitToRead(this);
  }

  /** The array as it is stored in a .params file. */
  public byte[] serialize() {
    return Native.serializeArray(this);
  }

  @Override
  public String toString() {
    try {
      return "NDArray " + shape() + " " + dtype() + " on " + device();
    } catch (IllegalStateException closed) {
      return "NDArray (closed)";
    }
  }

  private void read(Object elements, DType wanted) {
    if (dtype() == wanted && storageType() == StorageType.DENSE) {
      Native.readArray(this, elements, wanted.ordinal(), 0);
      return;
    }
    try (NDArray converted = zeros(shape(), wanted, Device.cpu())) {
      Native.readArray(converted.copyFrom(this), elements, wanted.ordinal(), 0);
    }
  }

  private NDArray write(Object elements, int count, DType given) {
    if (dtype() == given && storageType() == StorageType.DENSE) {
      requireCount(shape(), count);
      Native.writeArray(this, elements, given.ordinal(), 0);
      return this;
    }
    try (NDArray source = of(elements, count, given, shape())) {
      return copyFrom(source);
    }
  }

  private int javaLength() {
    Shape shape = shape();
    if (shape.size() > LONGEST_JAVA_ARRAY) {
      throw new IllegalStateException(
          "an array of shape " + shape + " is too large for a Java array. Copy it in slices");
    }
    return (int) shape.size();
  }

  private static void requireCount(Shape shape, int count) {
    if (shape.size() != count) {
      throw new IllegalArgumentException(
          "the shape " + shape + " has " + shape.size() + " elements, not " + count);
    }
  }

  private static int checkedPosition(ByteBuffer buffer, Shape shape, DType dtype) {
    Objects.requireNonNull(dtype, "dtype");
    if (dtype.bytes() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "the buffer is "
              + buffer.order()
              + ". Call order(ByteOrder.nativeOrder()) before filling it");
    }
    int position = buffer.position();
    long bytes = Math.multiplyExact(shape.size(), dtype.bytes());
    if (bytes > buffer.limit() - position) {
      throw new IllegalArgumentException(
          dtype
              + " of shape "
              + shape
              + " is "
              + bytes
              + " bytes, but the buffer has "
              + buffer.remaining()
              + " left");
    }
    return position;
  }
}
