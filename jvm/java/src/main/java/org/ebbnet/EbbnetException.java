package org.ebbnet;

/** An error from the native library. The objects that the call was given are still usable. */
public final class EbbnetException extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final String FREED = " handle that has already been freed";

  /** What went wrong. */
  public enum Kind {
    /** Anything that is none of the others. */
    GENERAL,
    /** A bad parameter, shape or element. */
    VALUE,
    /** A bad element type. */
    TYPE,
    /** An index out of range. */
    INDEX,
    /** A feature that is not built. */
    NOT_IMPLEMENTED,
    /** The system, or {@link Memory#setLimit}, refused memory. */
    OUT_OF_MEMORY
  }

  private final Kind kind;

  private EbbnetException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  /** What went wrong. */
  public Kind kind() {
    return kind;
  }

  /** Reads the library's last error, which is the name of its type, a colon and the cause. */
  static RuntimeException from(String lastError) {
    int colon = lastError.indexOf(": ");
    String message = lastError.substring(colon + 2);
    if (message.startsWith("argument '") && message.endsWith(FREED)) {
      String object = message.substring(message.indexOf("' is ") + 5).replace(FREED, "");
      return new IllegalStateException(object + " was used after it was closed");
    }
    switch (lastError.substring(0, colon)) {
      case "ValueError":
        return new EbbnetException(Kind.VALUE, message);
      case "TypeError":
        return new EbbnetException(Kind.TYPE, message);
      case "IndexError":
        return new EbbnetException(Kind.INDEX, message);
      case "NotImplementedError":
        return new EbbnetException(Kind.NOT_IMPLEMENTED, message);
      default:
        boolean refused = message.contains("out of memory: ");
        return new EbbnetException(refused ? Kind.OUT_OF_MEMORY : Kind.GENERAL, message);
    }
  }
}
