package org.ebbnet;

import java.nio.charset.StandardCharsets;

/**
 * The native methods. They take objects rather than their handles, which keeps the objects from the
 * collector during the call. A handle is a token that is never reused, so a closed one is an error.
 */
final class Native {
  static {
    NativeLoader.load();
    MemoryBean.register();
  }

  private Native() {}

  /** Hears a callback. Its arrays, of which the second may be null, are closed when it returns. */
  interface Listener {
    void accept(String name, NDArray first, NDArray second);
  }

  // The native side calls these four.

  private static byte[] encode(String text) {
    if (text.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a name or a value holds a null character");
    }
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private static String decode(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static void raise(byte[] lastError) {
    throw EbbnetException.from(decode(lastError));
  }

  private static void dispatch(Object listener, String name, long first, long second) {
    try (NDArray one = new NDArray(first);
        NDArray other = second == 0 ? null : new NDArray(second)) {
      ((Listener) listener).accept(name, one, other);
    }
  }

  static native void free(int kind, long handle);

  static native long[] statistics();

  static native long bytesInUse();

  static native void setLimit(long bytes);

  static native void emptyCache();

  static native void waitForAll();

  static native void seed(int seed);

  static native void seedDevice(int seed, int type, int id);

  static native int gpuCount();

  static native boolean numpyShapes();

  static native boolean setNumpyShapes(boolean on);

  static native String[] operatorNames();

  static native long findOperator(String name);

  static native String[] describeOperator(long operator);

  static native long createArray(long[] shape, int dtype, int deviceType, int deviceId);

  static native long shareArray(NativeObject array);

  static native void writeArray(NativeObject array, Object source, int holderType, int offset);

  static native void readArray(NativeObject array, Object destination, int holderType, int offset);

  static native long wrapBuffer(Object buffer, long offset, long[] shape, int code, int bits);

  static native long[] describeArray(NativeObject array);

  static native long sliceArray(NativeObject array, long begin, long end);

  static native long arrayRow(NativeObject array, long index);

  static native long reshapeArray(NativeObject array, long[] dims, boolean reverse);

  static native long createSparse(
      int storage, long[] shape, int dtype, int deviceType, int deviceId, int parts);

  static native long sparsePart(NativeObject array, int part);

  static native void setSparsePart(NativeObject array, int part, NativeObject source);

  static native void checkFormat(NativeObject array);

  static native void waitToRead(NativeObject array);

  static native long[] invoke(
      long operator, NativeObject[] inputs, String[] keys, String[] values, NativeObject[] outputs);

  static native void saveArrays(String path, NativeObject[] arrays, String[] names);

  static native long[] loadArrays(String path, Object names);

  static native byte[] serializeArray(NativeObject array);

  static native long deserializeArray(byte[] bytes);

  static native long createVariable(String name);

  static native long loadSymbol(String path);

  static native long parseSymbol(String json);

  static native long copySymbol(NativeObject symbol);

  static native long shareSymbol(NativeObject symbol);

  static native long symbolInternals(NativeObject symbol);

  static native String symbolJson(NativeObject symbol);

  static native String describeSymbol(NativeObject symbol);

  static native String[] symbolArguments(NativeObject symbol);

  static native String[] symbolStates(NativeObject symbol);

  static native String[] symbolOutputs(NativeObject symbol);

  static native String[] allAttributes(NativeObject symbol);

  static native String[] ownAttributes(NativeObject symbol);

  static native long createNode(long operator, String[] keys, String[] values);

  static native void compose(
      NativeObject symbol, String name, String[] keys, NativeObject[] inputs);

  static native long groupSymbols(NativeObject[] symbols);

  static native long symbolOutput(NativeObject symbol, int index);

  static native void saveSymbol(NativeObject symbol, String path);

  static native String symbolName(NativeObject symbol);

  static native String attribute(NativeObject symbol, String key);

  static native void setAttribute(NativeObject symbol, String key, String value);

  static native long[] inferShapes(
      NativeObject symbol, String[] names, long[] bounds, long[] dims, boolean partial);

  static native int[] inferTypes(NativeObject symbol, String[] names, int[] types);

  static native long bind(
      NativeObject symbol,
      String[] groups,
      int[] deviceTypes,
      int[] deviceIds,
      NativeObject[] arguments,
      NativeObject[] gradients,
      int[] requests,
      NativeObject[] states,
      NativeObject sharing);

  static native long[] reshapeExecutor(
      NativeObject executor,
      String[] groups,
      int[] deviceTypes,
      int[] deviceIds,
      String[] names,
      long[] bounds,
      int[] dims,
      boolean othersMayChange,
      boolean mayGrow);

  static native long[] executorOutputs(NativeObject executor);

  static native void forward(NativeObject executor, boolean training, Object listener);

  static native void backward(NativeObject executor, NativeObject[] headGradients, Object listener);

  static native void startMonitoring(NativeObject executor);

  static native String describeExecutor(NativeObject executor);

  static native long loadModel(
      String graph,
      String weights,
      String[] names,
      int[] types,
      String[] outputs,
      int deviceType,
      int deviceId);

  static native long parseModel(
      byte[] graph,
      byte[] weights,
      String[] names,
      int[] types,
      String[] outputs,
      int deviceType,
      int deviceId);

  static native String[] modelInputs(NativeObject model);

  static native String[] modelOutputs(NativeObject model);

  static native long[] predict(NativeObject model, String[] names, NativeObject[] inputs);

  static native long createIterator(String kind, String[] keys, String[] values);

  static native int advanceIterator(NativeObject iterator);

  static native int iteratorPadding(NativeObject iterator);

  static native long iteratorData(NativeObject iterator);

  static native long iteratorLabel(NativeObject iterator);

  static native void resetIterator(NativeObject iterator);

  static native long[] iteratorIndices(NativeObject iterator);

  static native long createStore(String type);

  static native void initStore(NativeObject store, String[] keys, NativeObject[] values);

  static native void push(
      NativeObject store, String[] keys, NativeObject[] values, Object listener);

  static native void pull(NativeObject store, String[] keys, NativeObject[] values);

  static native void startUpdating(NativeObject store);

  static native int storeRank(NativeObject store);

  static native int storeWorkers(NativeObject store);

  static native void barrier(NativeObject store);
}
