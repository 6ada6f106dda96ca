package org.ebbnet;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.StringJoiner;

/** Parameters as the text that the C API takes. One whose value is null is left out. */
final class Parameters {
  final String[] keys;
  final String[] values;

  Parameters(Map<String, ?> parameters) {
    String[] allKeys = new String[parameters.size()];
    String[] allValues = new String[allKeys.length];
    int count = 0;
    for (Map.Entry<String, ?> entry : parameters.entrySet()) {
      if (entry.getValue() != null) {
        allKeys[count] = entry.getKey();
        allValues[count++] = spell(entry.getValue());
      }
    }
    keys = Arrays.copyOf(allKeys, count);
    values = Arrays.copyOf(allValues, count);
  }

  static String spell(Object value) {
    if (value == null) {
      return "None";
    }
    if (value instanceof Boolean) {
      return (Boolean) value ? "True" : "False";
    }
    if (value instanceof Double || value instanceof Float) {
      return value.toString().replace("Infinity", "inf").replace("NaN", "nan");
    }
    StringJoiner tuple = new StringJoiner(", ", "(", ")");
    if (value instanceof Collection) {
      ((Collection<?>) value).forEach(element -> tuple.add(spell(element)));
    } else if (value.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(value); i++) {
        tuple.add(spell(Array.get(value, i)));
      }
    } else {
      return value.toString();
    }
    return tuple.toString();
  }
}
