package sluice.testbed.host;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** A JMX attribute that a test can set. Its bean exists from the first turn. */
public final class Dial {
  /** The bean's interface. */
  public interface Reading {
    long getValue();
  }

  private static volatile long value;
  private static boolean registered;

  private Dial() {}

  public static synchronized long turn(long next) throws JMException {
    value = next;
    if (!registered) {
      ManagementFactory.getPlatformMBeanServer()
          .registerMBean(
              new StandardMBean((Reading) () -> value, Reading.class),
              new ObjectName("testbed:type=Dial"));
      registered = true;
    }
    return next;
  }
}
