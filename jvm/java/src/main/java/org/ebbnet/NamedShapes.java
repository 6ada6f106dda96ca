package org.ebbnet;

import java.util.Arrays;
import java.util.Map;

/** Shapes by name, as the C API takes them: all the extents in one list, and where each starts. */
final class NamedShapes {
  final String[] names;
  final long[] bounds;
  final long[] dims;

  NamedShapes(Map<String, Shape> shapes) {
    names = shapes.keySet().toArray(new String[0]);
    bounds = new long[names.length + 1];
    for (int i = 0; i < names.length; i++) {
      bounds[i + 1] = bounds[i] + shapes.get(names[i]).rank();
    }
    dims =
        Arrays.stream(names)
            .flatMapToLong(name -> Arrays.stream(shapes.get(name).toArray()))
            .toArray();
  }
}
