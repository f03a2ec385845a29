package sluice.it.support;

import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Reaches the beans of a JVM that a test has started. */
public final class Jmx {
  private Jmx() {}

  @SuppressWarnings("BanJNDI") // The test's own broker gave the address.
  public static JMXConnector connect(VirtualMachine jvm) throws IOException {
    return JMXConnectorFactory.connect(new JMXServiceURL(jvm.startLocalManagementAgent()));
  }
}
