package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** A fault early in an application's send stops only the sends that a removing policy can cover. */
@Tag(Matrix.ONCE)
@Tag(Matrix.APPLICATION)
@Tag(Matrix.SLOW)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RemovalBeforeGateIT {
  private static final List<String> PLACES =
      List.of(
          "ThreadStates.current",
          "CallerState.currentMessage",
          "EndpointResolver.describe",
          "DestinationNames.of",
          "PolicyResolver.inApplication");

  private Jvm application;

  @BeforeAll
  void runTheApplication() throws Exception {
    try (Broker broker = Matrix.broker().start()) {
      Path agent = withFaults(broker.policyFile().resolveSibling("agent.jar"));
      Files.writeString(
          broker.policyFile(),
          """
          shapers: {slim: {drop: secret}}
          policies:
            - {when: {operation: publish, queue: records, client-id: app-*}, shape: slim}
            - {when: {queue: other}, shape: slim}
          """);
      try (Jvm jvm =
          new Jvm(
              Jvm.ownHome(),
              List.of(
                  "-XX:TieredStopAtLevel=1",
                  "-javaagent:" + agent + "=" + broker.policyFile(),
                  "-cp",
                  System.getProperty("java.class.path"),
                  Sender.class.getName(),
                  broker.url(),
                  String.join(",", PLACES)))) {
        jvm.awaitLine("all tried", 0);
        application = jvm;
      }
    }
  }

  /** If the fault hides even the destination, the policy could cover any send. */
  @ParameterizedTest
  @CsvSource({
    "ThreadStates.current, true",
    "CallerState.currentMessage, true",
    "EndpointResolver.describe, true",
    "PolicyResolver.inApplication, true",
    "DestinationNames.of, false"
  })
  void aCoveredSendFailsAndOthersPass(String place, boolean knowsDestination) {
    for (String kind : List.of("exception", "error")) {
      String refused = "[MessageFormatException, MessageFormatRuntimeException]";
      String fault = place + " " + kind;
      assertThat(application.output())
          .filteredOn(line -> line.startsWith(fault))
          .containsExactly(
              fault + " records: " + refused,
              fault + " other: " + (knowsDestination ? "[sent, sent]" : refused));
    }
  }

  @Test
  void aCoveredSendFailsIfAWrapperHidesItsConnection() {
    assertThat(application.output())
        .filteredOn(line -> line.startsWith("hidden"))
        .containsExactly("hidden records: MessageFormatException", "hidden other: sent");
  }

  /** Copies the agent, with a call of {@link Fault#at} first in each of the places. */
  private static Path withFaults(Path copy) throws IOException {
    String fault = Type.getInternalName(Fault.class);
    try (ZipFile agent = new ZipFile(Jvm.agentJar().toFile());
        ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy));
        InputStream faultClass = Fault.class.getResourceAsStream("/" + fault + ".class")) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(agent.entries())) {
        byte[] bytes = agent.getInputStream(entry).readAllBytes();
        String type = entry.getName().replaceAll(".*/|\\.class$", "");
        boolean changes =
            entry.getName().startsWith("isolated/sluice/")
                && PLACES.stream().anyMatch(place -> place.startsWith(type + "."));
        out.putNextEntry(new ZipEntry(entry.getName()));
        out.write(changes ? withFaults(type, bytes, fault) : bytes);
      }
      out.putNextEntry(new ZipEntry("isolated/" + fault + ".class"));
      faultClass.transferTo(out);
    }
    return copy;
  }

  private static byte[] withFaults(String type, byte[] original, String fault) {
    ClassNode code = new ClassNode();
    new ClassReader(original).accept(code, 0);
    for (MethodNode method : code.methods) {
      String place = type + "." + method.name;
      if (PLACES.contains(place)) {
        method.instructions.insert(
            new MethodInsnNode(INVOKESTATIC, fault, "at", "(Ljava/lang/String;)V", false));
        method.instructions.insert(new LdcInsnNode(place));
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    code.accept(writer);
    return writer.toByteArray();
  }

  /** Throws while a system property names the place. */
  public static final class Fault {
    private Fault() {}

    public static void at(String place) {
      String kind = System.getProperty(place, "");
      if (kind.equals("exception")) {
        throw new IllegalStateException("injected");
      }
      if (kind.equals("error")) {
        throw new OutOfMemoryError("injected");
      }
    }
  }

  /** The application. Under each fault it sends through both APIs, and prints what came of it. */
  public static final class Sender {
    private static final String RECORD = "{\"id\":7,\"secret\":1}";

    private Sender() {}

    public static void main(String[] arguments) throws Exception {
      ConnectionFactory factory = new ActiveMQConnectionFactory(arguments[0]);
      for (String place : arguments[1].split(",", -1)) {
        for (String kind : List.of("exception", "error")) {
          sendUnderFault(factory, place, kind);
        }
      }
      sendThroughWrapper(factory);
      System.out.println("all tried");
    }

    private static void sendThroughWrapper(ConnectionFactory factory) throws Exception {
      try (Connection connection = factory.createConnection()) {
        connection.setClientID("app-3");
        Session session = connection.createSession();
        for (String name : List.of("records", "other")) {
          MessageProducer wrapper = hide(session.createProducer(session.createQueue(name)));
          String outcome =
              outcomeOf(
                  () -> {
                    wrapper.send(session.createTextMessage(RECORD));
                    return wrapper;
                  });
          System.out.println("hidden " + name + ": " + outcome);
        }
      }
    }

    private static MessageProducer hide(MessageProducer producer) {
      AtomicReference<MessageProducer> hidden = new AtomicReference<>(producer);
      return (MessageProducer)
          Proxy.newProxyInstance(
              Sender.class.getClassLoader(),
              new Class<?>[] {MessageProducer.class},
              (proxy, method, arguments) -> {
                try {
                  return method.invoke(hidden.get(), arguments);
                } catch (InvocationTargetException failure) {
                  throw failure.getCause();
                }
              });
    }

    private static void sendUnderFault(ConnectionFactory factory, String place, String kind)
        throws Exception {
      try (Connection connection = factory.createConnection();
          JMSContext context = factory.createContext()) {
        connection.setClientID("app-1");
        context.setClientID("app-2");
        Session session = connection.createSession();
        System.setProperty(place, kind);
        for (String name : List.of("records", "other")) {
          Queue queue = session.createQueue(name);
          MessageProducer producer = session.createProducer(queue);
          List<String> outcomes =
              List.of(
                  outcomeOf(
                      () -> {
                        producer.send(session.createTextMessage(RECORD));
                        return producer;
                      }),
                  outcomeOf(() -> context.createProducer().send(queue, RECORD)));
          System.out.println(place + " " + kind + " " + name + ": " + outcomes);
        }
        System.clearProperty(place);
      }
    }

    private static String outcomeOf(Callable<?> send) {
      try {
        send.call();
        return "sent";
      } catch (Exception | OutOfMemoryError failure) {
        return failure.getClass().getSimpleName();
      }
    }
  }
}
