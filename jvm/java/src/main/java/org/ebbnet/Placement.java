package org.ebbnet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A device for each value of the attribute {@code ctx_group}, and last the one for the rest. */
final class Placement {
  final String[] groups;
  final int[] types;
  final int[] ids;

  Placement(Device device, Map<String, Device> byGroup) {
    groups = byGroup.keySet().toArray(new String[0]);
    List<Device> devices = new ArrayList<>(byGroup.values());
    devices.add(device);
    types = devices.stream().mapToInt(Device::type).toArray();
    ids = devices.stream().mapToInt(Device::id).toArray();
  }
}
