package sluice.agent.jms;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.instrument.DispatcherInstaller;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.jms.instrument.JmsWeaver;
import sluice.agent.jms.instrument.Namespace;

/**
 * Hooks the classes of any JMS provider or wrapper as they load. A class that cannot be hooked is
 * left as it is.
 */
public final class JmsWeaving {
  private final DispatcherInstaller dispatcher;
  private final Predicate<byte[]> mentionsJms;
  private final JmsAgent agent;
  private final JmsInterceptor interceptor;
  private volatile boolean connected;

  /**
   * Hooks nothing yet.
   *
   * @param mentionsJms a quick test that rules out most class files
   */
  public JmsWeaving(DispatcherInstaller dispatcher, Predicate<byte[]> mentionsJms, JmsAgent agent) {
    this.dispatcher = dispatcher;
    this.mentionsJms = mentionsJms;
    this.agent = agent;
    interceptor = new JmsInterceptor(agent);
  }

  /**
   * Whether a class that is already loaded would be hooked. A generated one has no class file, so
   * its interfaces decide.
   */
  public boolean wouldWeave(Class<?> loaded) {
    String name = ClassBytes.nameOf(loaded);
    if (isExempt(name)) {
      return false;
    }
    try {
      byte[] bytes = ClassBytes.read(loaded.getClassLoader(), name);
      return mayHaveHooks(name, bytes) && JmsWeaver.hasHooks(bytes);
    } catch (IOException | RuntimeException noFile) {
      return Stream.of(Namespace.values())
          .anyMatch(namespace -> !JmsClassInfo.interfacesOf(loaded, namespace).isEmpty());
    }
  }

  /** Null if the class stays as it is. */
  public byte @Nullable [] weave(ClassLoader loader, String name, byte[] bytes) {
    try {
      byte[] woven = isExempt(name) || !mayHaveHooks(name, bytes) ? null : JmsWeaver.weave(bytes);
      if (woven != null) {
        connect();
        Class.forName(DispatcherInstaller.NAME.replace('/', '.'), false, loader);
      }
      return woven;
    } catch (ClassNotFoundException hidden) {
      String kind = loader.getClass().getName();
      agent
          .log()
          .unmanaged(
              kind,
              "JMS classes from a "
                  + kind
                  + " run unmanaged, since that loader hides "
                  + hidden.getMessage());
    } catch (ReflectiveOperationException | RuntimeException | LinkageError fault) {
      agent
          .log()
          .once(
              "weaving " + fault.getClass(),
              "could not hook " + name + ", so traffic through it is unmanaged: " + fault);
    }
    return null;
  }

  private boolean mayHaveHooks(String name, byte[] bytes) {
    return ContainerMethod.namesClass(name) || mentionsJms.test(bytes);
  }

  /** Reflection's generated accessors break if they are hooked. */
  private static boolean isExempt(String name) {
    return name.startsWith("sluice/agent/")
        || name.startsWith("sun/reflect/")
        || name.startsWith("jdk/internal/");
  }

  private void connect() throws ReflectiveOperationException {
    if (!connected) {
      for (Method entry : JmsInterceptor.class.getDeclaredMethods()) {
        if (Modifier.isPublic(entry.getModifiers())) {
          dispatcher.connect(
              entry.getName(), MethodHandles.lookup().unreflect(entry).bindTo(interceptor));
        }
      }
      connected = true;
    }
  }
}
