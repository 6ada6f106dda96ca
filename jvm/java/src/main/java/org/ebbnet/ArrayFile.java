package org.ebbnet;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The arrays of a .params file. Closing it closes them. */
public final class ArrayFile extends Resource {
  private final List<String> names;
  private final List<NDArray> arrays;

  private ArrayFile(long[] handles, String[] names) {
    this.names = List.of(names);
    arrays = capture(() -> NDArray.adopt(handles));
  }

  /** Reads a file of any MXNet from 0.7 to 2.0. */
  public static ArrayFile load(Path path) {
    Object[] names = new Object[1];
    long[] handles = Native.loadArrays(path.toString(), names);
    return new ArrayFile(handles, (String[]) names[0]);
  }

  /** Writes arrays with names. Whatever happens, the file is afterwards complete or as it was. */
  public static void save(Path path, Map<String, NDArray> arrays) {
    Native.saveArrays(
        path.toString(),
        NativeObject.array(arrays.values()),
        arrays.keySet().toArray(new String[0]));
  }

  /** Writes arrays without names. */
  public static void save(Path path, List<NDArray> arrays) {
    Native.saveArrays(path.toString(), NativeObject.array(arrays), new String[0]);
  }

  /** One name for each array, or none. */
  public List<String> names() {
    return names;
  }

  /** The arrays, in the file's order. */
  public List<NDArray> arrays() {
    requireOpen();
    return arrays;
  }

  /** The arrays by name. */
  public Map<String, NDArray> toMap() {
    if (names.size() != arrays().size()) {
      throw new IllegalStateException("the file's arrays have no names");
    }
    Map<String, NDArray> map = new LinkedHashMap<>();
    for (int i = 0; i < names.size(); i++) {
      map.put(names.get(i), arrays.get(i));
    }
    return Collections.unmodifiableMap(map);
  }
}
