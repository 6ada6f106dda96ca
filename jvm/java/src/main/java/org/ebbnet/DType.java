package org.ebbnet;

import java.util.Locale;

/** The type of an array's elements. Its ordinal is MXNet's number for it. */
public enum DType {
  FLOAT32(4, 2),
  FLOAT64(8, 2),
  FLOAT16(2, 2),
  UINT8(1, 1),
  INT32(4, 0),
  INT8(1, 0),
  INT64(8, 0),
  BOOL(1, 6),
  INT16(2, 0),
  UINT16(2, 1),
  UINT32(4, 1),
  UINT64(8, 1),
  BFLOAT16(2, 4);

  private static final DType[] BY_CODE = values();

  private final int bytes;
  private final int dlpackCode;

  DType(int bytes, int dlpackCode) {
    this.bytes = bytes;
    this.dlpackCode = dlpackCode;
  }

  /** The type that has this number in MXNet. */
  public static DType of(int code) {
    if (code < 0 || code >= BY_CODE.length) {
      throw new IllegalArgumentException("there is no element type numbered " + code);
    }
    return BY_CODE[code];
  }

  /** The size of one element. */
  public int bytes() {
    return bytes;
  }

  int dlpackCode() {
    return dlpackCode;
  }

  /** The name that operators take, such as {@code float32}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
