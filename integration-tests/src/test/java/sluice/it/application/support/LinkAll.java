package sluice.it.application.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.reflect.InvocationTargetException;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * Has the JVM verify every class of IBM MQ's client that names JMS, and then tries to connect to a
 * closed port.
 */
public final class LinkAll {
  private LinkAll() {}

  /** Takes the jar, the connection factory's class and the port. */
  public static void main(String[] arguments) throws Exception {
    try (JarFile jar = new JarFile(arguments[0])) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().matches("com/ibm/.*\\.class")
            && new String(jar.getInputStream(entry).readAllBytes(), ISO_8859_1).contains("/jms/")) {
          link(entry.getName().replace(".class", "").replace('/', '.'));
        }
      }
    }
    Object factory = Class.forName(arguments[1]).getConstructor().newInstance();
    factory.getClass().getMethod("setTransportType", int.class).invoke(factory, 1);
    factory.getClass().getMethod("setHostName", String.class).invoke(factory, "127.0.0.1");
    factory
        .getClass()
        .getMethod("setPort", int.class)
        .invoke(factory, Integer.parseInt(arguments[2]));
    try {
      factory.getClass().getMethod("createConnection").invoke(factory);
    } catch (InvocationTargetException refused) {
      System.out.println("host: " + refused.getCause().getMessage());
    }
    System.out.println("host: ready");
    System.in.readAllBytes();
  }

  private static void link(String name) throws ClassNotFoundException {
    try {
      int methods =
          Class.forName(name, false, LinkAll.class.getClassLoader()).getDeclaredMethods().length;
      System.out.println("linked " + name + " with " + methods + " methods");
    } catch (NoClassDefFoundError needsAnOptionalLibrary) {
      System.out.println("skipped " + name + " for " + needsAnOptionalLibrary.getMessage());
    }
  }
}
