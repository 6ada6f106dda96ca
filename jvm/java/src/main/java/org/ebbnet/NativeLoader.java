package org.ebbnet;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native library from the jar, or from the file that {@code ebbnet.library} names. */
final class NativeLoader {
  private static final String FILE = "libebbnet_jni.so";

  private NativeLoader() {}

  static void load() {
    String chosen = System.getProperty("ebbnet.library");
    if (chosen != null) {
      System.load(Path.of(chosen).toAbsolutePath().toString());
      return;
    }
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch");
    Path parent =
        Path.of(System.getProperty("ebbnet.tmpdir", System.getProperty("java.io.tmpdir")));
    try (InputStream packed =
        NativeLoader.class.getResourceAsStream("native/" + platform + "/" + FILE)) {
      if (packed == null) {
        throw new UnsatisfiedLinkError(
            "this Ebbnet jar has no native library for "
                + platform
                + ". Build it on such a machine");
      }
      unpackAndLoad(packed, parent);
    } catch (IOException cause) {
      throw failure("cannot unpack Ebbnet's native library into " + parent, cause);
    }
  }

  /** A loaded library needs no file, so none is left behind however the process ends. */
  private static void unpackAndLoad(InputStream packed, Path parent) throws IOException {
    Path folder = Files.createTempDirectory(parent, "ebbnet").toAbsolutePath();
    Path file = folder.resolve(FILE);
    try {
      Files.copy(packed, file);
      System.load(file.toString());
    } catch (UnsatisfiedLinkError cause) {
      throw failure("cannot load Ebbnet's native library from " + parent, cause);
    } finally {
      Files.deleteIfExists(file);
      Files.delete(folder);
    }
  }

  private static UnsatisfiedLinkError failure(String what, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            what
                + ": "
                + cause
                + ". If that folder is read-only or mounted noexec, set -Debbnet.tmpdir to"
                + " another");
    error.initCause(cause);
    return error;
  }
}
