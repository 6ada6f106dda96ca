package org.ebbnet;

/** What a backward pass does with an argument's gradient. */
public enum GradientRequest {
  NONE(0),
  WRITE(1),
  ADD(3);

  private final int code;

  GradientRequest(int code) {
    this.code = code;
  }

  int code() {
    return code;
  }
}
