package sluice.agent.jms.instrument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Finds the JMS methods and listener calls to hook in one class file, without reading its method
 * bodies.
 */
final class ClassScan extends ClassVisitor {
  private static final int INTERFACE_METHOD_TAG = 11;
  private static final int NOT_HOOKED =
      Opcodes.ACC_STATIC | Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE;
  private static final Map<String, JmsMethod> BY_SIGNATURE = new HashMap<>();

  static {
    for (JmsMethod method : JmsMethod.values()) {
      for (Namespace namespace : Namespace.values()) {
        BY_SIGNATURE.put(method.signatureIn(namespace), method);
      }
    }
  }

  final boolean callsListeners;
  final boolean callsEndpoints;
  final @Nullable CallSite callSite;

  /** By name and descriptor. */
  final Map<String, ContainerMethod> containerMethods = new HashMap<>();

  private final String className;

  private final Map<String, JmsMethod> methods = new HashMap<>();

  /**
   * The namespaces for which it looks like an implementation: {@code close()} alone says nothing.
   */
  private final Set<Namespace> implemented = EnumSet.noneOf(Namespace.class);

  ClassScan(ClassReader reader) {
    super(Opcodes.ASM9);
    className = reader.getClassName();
    reader.accept(this, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    callsListeners = calls(reader, (owner, name) -> namespaceOfListener(owner, name) != null);
    callsEndpoints = calls(reader, (owner, name) -> EndpointCalls.noticeOf(owner, name) != null);
    callSite = CallSite.in(className);
  }

  static @Nullable Namespace namespaceOfListener(String owner, String method) {
    for (Namespace namespace : Namespace.values()) {
      if (method.equals("onMessage") && owner.equals(namespace.prefix + "MessageListener")) {
        return namespace;
      }
    }
    return null;
  }

  boolean isEmpty() {
    return !callsListeners
        && !callsEndpoints
        && containerMethods.isEmpty()
        && callSite == null
        && (methods.isEmpty() || implemented.isEmpty());
  }

  List<Integer> sitesOf(String signature) {
    JmsMethod method = methods.get(signature);
    List<Integer> sites = new ArrayList<>();
    for (Namespace namespace : implemented) {
      if (method != null
          && (method == JmsMethod.OPEN || method.signatureIn(namespace).equals(signature))) {
        sites.add(method.siteIn(namespace));
      }
    }
    return sites;
  }

  @Override
  public @Nullable MethodVisitor visitMethod(
      int access,
      String name,
      String descriptor,
      @Nullable String signature,
      String @Nullable [] exceptions) {
    if ((access & NOT_HOOKED) != 0) {
      return null;
    }
    ContainerMethod ofContainer = ContainerMethod.of(className, name, descriptor);
    if (ofContainer != null) {
      containerMethods.put(name + descriptor, ofContainer);
    }
    if ((access & Opcodes.ACC_PUBLIC) == 0) {
      return null;
    }
    boolean creates = name.startsWith("create");
    boolean opens =
        creates
            && (descriptor.endsWith("Connection;") || descriptor.endsWith("JMSContext;"))
            && descriptor.contains("/jms/");
    JmsMethod method = opens ? JmsMethod.OPEN : BY_SIGNATURE.get(name + descriptor);
    if (method != null) {
      methods.put(name + descriptor, method);
    }
    if (method != null || creates) {
      String mentioned = descriptor + Arrays.toString(exceptions);
      for (Namespace namespace : Namespace.values()) {
        if (mentioned.contains(namespace.prefix)) {
          implemented.add(namespace);
        }
      }
    }
    return null;
  }

  /** Whether the class calls an interface's method whose owner and name pass the test. */
  private static boolean calls(ClassReader reader, BiPredicate<String, String> test) {
    char[] buffer = new char[reader.getMaxStringLength()];
    for (int item = 1; item < reader.getItemCount(); item++) {
      int at = reader.getItem(item);
      if (at > 0
          && reader.readByte(at - 1) == INTERFACE_METHOD_TAG
          && test.test(
              reader.readClass(at, buffer),
              reader.readUTF8(reader.getItem(reader.readUnsignedShort(at + 2)), buffer))) {
        return true;
      }
    }
    return false;
  }
}
