package sluice.agent.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import net.bytebuddy.agent.ByteBuddyAgent;
import sluice.agent.Wiring;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.runtime.AgentRuntime;
import sluice.spi.dispatch.Settlement;

/** The agent inside the tests' own JVM. It hooks only the brokers that it loads itself. */
final class InProcessAgent {
  /** There can be only one, since all hooks are linked through one class. */
  static final InProcessAgent INSTANCE = new InProcessAgent();

  final AgentRuntime runtime;
  private final Wiring wiring;
  private final Map<String, List<Settlement>> settlements = new ConcurrentHashMap<>();

  private InProcessAgent() {
    wiring = new Wiring(ByteBuddyAgent.install(), new AgentOptions(null));
    runtime = wiring.runtime();
    runtime.enforcer.settlements.listen(
        (trafficClass, outcome, nanos) -> settlementsOf(trafficClass.address().name).add(outcome));
  }

  List<Settlement> settlementsOf(String destination) {
    return settlements.computeIfAbsent(destination, name -> new CopyOnWriteArrayList<>());
  }

  void enforce(Path folder, String policy) throws IOException, InterruptedException {
    Path file = Files.writeString(Files.createTempFile(folder, "qos", ".yaml"), policy);
    assertThat(runtime.attach(new AgentOptions(file.toString(), ""))).contains(" loaded (");
  }

  /** A loader with its own copy of that class, and a hooked copy of the brokers. */
  ClassLoader newHostLoader(Class<?> broker) {
    return new ClassLoader(getClass().getClassLoader()) {
      @Override
      protected synchronized Class<?> loadClass(String name, boolean resolve)
          throws ClassNotFoundException {
        if (!name.startsWith("org.apache.activemq.")
            && !name.startsWith("org.apache.qpid.server.")
            && !name.startsWith(broker.getName())) {
          return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
      }

      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        String path = name.replace('.', '/');
        try {
          byte[] bytes = hooked(this, name, ClassBytes.read(getParent(), path));
          return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException absent) {
          throw new ClassNotFoundException(name, absent);
        }
      }
    };
  }

  /** The class file as that loader is to define it. */
  byte[] hooked(ClassLoader host, String name, byte[] original) {
    byte[] woven =
        isOfClient(name)
            ? null
            : wiring.transform(host, name.replace('.', '/'), null, null, original);
    return woven != null ? woven : original;
  }

  /** The clients stay as they are, so that only the broker's adapter is tested. */
  private static boolean isOfClient(String name) {
    return name.startsWith("org.apache.activemq.ActiveMQ") || name.contains(".jms.client.");
  }
}
