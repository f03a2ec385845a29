package sluice.agent.jms;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.AdapterLoader;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.agent.jms.instrument.Namespace;

/**
 * Describes which JMS interfaces and methods one class of the host implements. It is stored with
 * that class, and the adapter with the JMS API's classes, so neither keeps a class loader alive.
 */
final class JmsClassInfo {
  private static final String ADAPTER = "sluice.agent.jms.adapter";
  private static final String NOT_IMPLEMENTED = "";
  private static final String ANY_DECLARER = "*";

  /** Null unless the class implements something of JMS. */
  final @Nullable JmsCallHandler adapter;

  private final Class<?> type;
  private final Namespace namespace;
  private final Map<String, Class<?>> interfaces;

  /**
   * For each method, the class whose code a call of it runs. Filled in as needed; a race repeats
   * the work.
   */
  private final @Nullable String[] declarers = new String[JmsMethod.values().length];

  private JmsClassInfo(Class<?> type, Namespace namespace, Cache cache) {
    this.type = type;
    this.namespace = namespace;
    this.interfaces = interfacesOf(type, namespace);
    this.adapter =
        interfaces.isEmpty()
            ? null
            : cache.adapterFor(interfaces.values().iterator().next(), namespace);
  }

  /** The JMS interfaces that it has, by internal name. */
  static Map<String, Class<?>> interfacesOf(Class<?> type, Namespace namespace) {
    Map<String, Class<?>> found = new HashMap<>();
    if (type.isInterface() && ClassBytes.nameOf(type).startsWith(namespace.prefix)) {
      found.put(ClassBytes.nameOf(type), type);
    }
    for (Class<?> each : type.getInterfaces()) {
      found.putAll(interfacesOf(each, namespace));
    }
    if (type.getSuperclass() != null) {
      found.putAll(interfacesOf(type.getSuperclass(), namespace));
    }
    return found;
  }

  /**
   * Whether it implements the method with the named class's code. If that is overridden, calling it
   * again would run something else.
   */
  @SuppressWarnings("EnumOrdinal") // An array, since every hooked call comes here.
  boolean runs(JmsMethod method, String declarer) {
    String known = declarers[method.ordinal()];
    if (known == null) {
      known = declarerOf(method).intern();
      declarers[method.ordinal()] = known;
    }
    return known.equals(declarer) || known.equals(ANY_DECLARER);
  }

  /** Calls the listener by reflection, for when there is no adapter. */
  void callListener(Object listener, @Nullable Object message) throws Throwable {
    try {
      requireNonNull(interfaces.get(namespace.prefix + "MessageListener"))
          .getMethods()[0]
          .invoke(listener, message);
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }

  private String declarerOf(JmsMethod method) {
    for (String name : method.interfacesIn(namespace)) {
      Class<?> implemented = interfaces.get(name);
      if (implemented != null && method == JmsMethod.OPEN) {
        return ANY_DECLARER;
      }
      for (Method each : implemented == null ? new Method[0] : implemented.getMethods()) {
        if ((each.getName() + Type.getMethodDescriptor(each))
            .equals(method.signatureIn(namespace))) {
          return declarerOf(each);
        }
      }
    }
    return NOT_IMPLEMENTED;
  }

  private String declarerOf(Method ofInterface) {
    try {
      return type.getMethod(ofInterface.getName(), ofInterface.getParameterTypes())
          .getDeclaringClass()
          .getName();
    } catch (NoSuchMethodException | LinkageError namesAnAbsentClass) {
      return ANY_DECLARER;
    }
  }

  /** Finds the description of each class, and loads the adapter for each copy of the JMS API. */
  static final class Cache {
    private final JmsAgent agent;
    private final ClassValue<JmsClassInfo> javax = in(Namespace.JAVAX);
    private final ClassValue<JmsClassInfo> jakarta = in(Namespace.JAKARTA);

    /** Keyed by the API's {@code Message} class. */
    private final ClassValue<Optional<JmsCallHandler>> adapters =
        new ClassValue<Optional<JmsCallHandler>>() {
          @Override
          protected Optional<JmsCallHandler> computeValue(Class<?> message) {
            return load(message);
          }
        };

    Cache(JmsAgent agent) {
      this.agent = agent;
    }

    JmsClassInfo of(Object instance, int site) {
      return (Namespace.at(site) == Namespace.JAVAX ? javax : jakarta).get(instance.getClass());
    }

    /** The adapter for an object of either namespace; null if it is no JMS object. */
    @Nullable JmsCallHandler adapterOf(Object instance) {
      JmsCallHandler adapter = jakarta.get(instance.getClass()).adapter;
      return adapter != null ? adapter : javax.get(instance.getClass()).adapter;
    }

    private @Nullable JmsCallHandler adapterFor(Class<?> ofApi, Namespace namespace) {
      try {
        String message = (namespace.prefix + "Message").replace('/', '.');
        return adapters.get(Class.forName(message, false, ofApi.getClassLoader())).orElse(null);
      } catch (ClassNotFoundException | LinkageError fault) {
        agent.log().fault("linking the JMS adapter", fault);
        return null;
      }
    }

    private Optional<JmsCallHandler> load(Class<?> message) {
      Namespace namespace =
          message.getName().startsWith("javax.") ? Namespace.JAVAX : Namespace.JAKARTA;
      try {
        ClassLoader loader =
            new AdapterLoader(
                ADAPTER, message.getClassLoader(), namespace::translate, agent::qosRuntime);
        // Initialized here, so that a failure to set it up cannot surface in a JMS call.
        Class.forName(ADAPTER + ".RuntimeAccess", true, loader);
        return Optional.of(
            (JmsCallHandler)
                loader.loadClass(ADAPTER + ".JmsAdapter").getConstructor().newInstance());
      } catch (ReflectiveOperationException | RuntimeException | LinkageError fault) {
        agent.log().fault("linking the JMS adapter", fault);
        return Optional.empty();
      }
    }

    private ClassValue<JmsClassInfo> in(Namespace namespace) {
      return new ClassValue<JmsClassInfo>() {
        @Override
        protected JmsClassInfo computeValue(Class<?> type) {
          return new JmsClassInfo(type, namespace, Cache.this);
        }
      };
    }
  }
}
