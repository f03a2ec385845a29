package sluice.controller.sensor;

import java.lang.management.ManagementFactory;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import sluice.spi.host.Printable;

/**
 * Reads a numeric JMX attribute, summed over the beans that match a name, in the MBean servers that
 * the host has created.
 */
final class JmxAttribute implements Sensor {
  private final String bean;
  private final String attribute;

  /** Takes {@code Attribute.key} for an entry of a composite attribute. */
  JmxAttribute(String bean, String attribute) {
    this.bean = bean;
    this.attribute = attribute;
  }

  @Override
  public double read(long nowNanos) throws JMException {
    ObjectName pattern = new ObjectName(bean);
    if (pattern.getDomain().matches("java\\.(lang|nio)")) {
      ManagementFactory.getPlatformMBeanServer(); // The JVM's own beans exist only once it does.
    }
    Set<ObjectName> seen = new HashSet<>();
    double sum = 0;
    for (MBeanServer server : MBeanServerFactory.findMBeanServer(null)) {
      for (ObjectName name : server.queryNames(pattern, null)) {
        try {
          sum += seen.add(name) ? valueOf(server, name) : 0;
        } catch (InstanceNotFoundException goneMeanwhile) {
          seen.remove(name);
        }
      }
    }
    if (seen.isEmpty()) {
      throw new JMException("there is no bean " + Printable.quoted(bean));
    }
    return sum;
  }

  private double valueOf(MBeanServer server, ObjectName name) throws JMException {
    boolean whole =
        !attribute.contains(".")
            || Stream.of(server.getMBeanInfo(name).getAttributes())
                .anyMatch(known -> known.getName().equals(attribute));
    String[] path = whole ? new String[] {attribute} : attribute.split("\\.", -1);
    Object value = server.getAttribute(name, path[0]);
    for (int i = 1; i < path.length; i++) {
      value =
          value instanceof CompositeData && ((CompositeData) value).containsKey(path[i])
              ? ((CompositeData) value).get(path[i])
              : null;
    }
    if (!(value instanceof Number) || Double.isInfinite(((Number) value).doubleValue())) {
      throw new JMException(Printable.quoted(attribute) + " is not a number");
    }
    return ((Number) value).doubleValue();
  }
}
