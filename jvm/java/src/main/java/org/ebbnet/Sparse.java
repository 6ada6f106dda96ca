package org.ebbnet;

/** Makes sparse arrays from their parts, and reads the parts back. */
public final class Sparse {
  private static final int VALUES = -1;

  private Sparse() {}

  /** An array that stores no element. */
  public static NDArray zeros(StorageType storage, Shape shape, DType dtype, Device device) {
    if (storage == StorageType.DENSE) {
      return NDArray.zeros(shape, dtype, device);
    }
    int parts = storage == StorageType.CSR ? 2 : 1;
    return new NDArray(
        Native.createSparse(
            storage.ordinal(),
            shape.toArray(),
            dtype.ordinal(),
            device.type(),
            device.id(),
            parts));
  }

  /** An array that stores whole rows, whose numbers ascend. */
  public static NDArray ofRows(NDArray values, NDArray rows, Shape shape) {
    return assemble(StorageType.ROW_SPARSE, shape, values, rows);
  }

  /** A matrix whose row {@code i} has the values from {@code rowStarts[i]} up to the next start. */
  public static NDArray ofCsr(NDArray values, NDArray columns, NDArray rowStarts, Shape shape) {
    return assemble(StorageType.CSR, shape, values, rowStarts, columns);
  }

  /** The stored elements. */
  public static NDArray values(NDArray array) {
    return new NDArray(Native.sparsePart(array, VALUES));
  }

  /** The numbers of the stored rows or, in a CSR matrix, each value's column. */
  public static NDArray indices(NDArray array) {
    return new NDArray(Native.sparsePart(array, array.storageType() == StorageType.CSR ? 1 : 0));
  }

  /** Where each row of a CSR matrix starts among its values, and where the last ends. */
  public static NDArray rowStarts(NDArray array) {
    if (array.storageType() != StorageType.CSR) {
      throw new IllegalArgumentException("only a CSR matrix has row starts");
    }
    return new NDArray(Native.sparsePart(array, 0));
  }

  private static NDArray assemble(
      StorageType storage, Shape shape, NDArray values, NDArray... indices) {
    try (Scope scope = Scope.open()) {
      NDArray array = zeros(storage, shape, values.dtype(), values.device());
      Native.setSparsePart(array, VALUES, values);
      for (int part = 0; part < indices.length; part++) {
        Native.setSparsePart(array, part, indices[part].to(DType.INT64));
      }
      Native.checkFormat(array);
      return scope.keep(array);
    }
  }
}
