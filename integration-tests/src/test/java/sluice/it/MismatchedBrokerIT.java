package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Release;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.fault.RenamingAgent;

/** A broker that Sluice cannot hook whole delivers everything, and does not read as healthy. */
class MismatchedBrokerIT extends BrokerTest {
  private static final String POLICY =
      "policies: [{limit: {rate: 1/h}}, {when: {selector: urgent}, importance: high}]";

  private final boolean isArtemis = Matrix.kind().isArtemis();

  @Test
  @Tag(Matrix.ONCE)
  @Tag(Matrix.SLOW)
  void aReleaseThatLacksAMethodWhichTheAdapterCallsIsNotHooked() throws Exception {
    Release old = new Release("Classic", "5.13.5", List.of("broker"));

    Broker broker =
        start(
            Matrix.broker(old.kind(), Matrix.java())
                .withLibraries(old.libraries().classPath())
                .withPolicy(POLICY));

    assertRunsUnmanaged(broker, "Classic 5.13.5 is not supported and runs unmanaged: it has no ");
    assertThat(broker.sluiceLines()).hasSize(1);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aHookThatCannotBeLinkedLetsEverythingPass(@TempDir Path folder) throws Exception {
    Path agent = Files.copy(Jvm.agentJar(), folder.resolve("agent.jar"));
    try (FileSystem jar = FileSystems.newFileSystem(agent)) {
      String adapter = "isolated/sluice/agent/" + (isArtemis ? "artemis" : "classic") + "/adapter";
      failInitializerOf(jar.getPath(adapter, "ingress/SendHooks.class"));
    }
    Broker broker = Matrix.broker();
    Files.writeString(broker.policyFile(), POLICY);

    start(broker.withFlag("-javaagent:" + agent + "=" + broker.policyFile()));

    assertRunsUnmanaged(broker, "could not link the hook ingress.SendHooks.");
  }

  @Test
  @Tag(Matrix.SLOW)
  void aClassThatAnotherAgentHasChangedLetsEverythingPass(@TempDir Path folder) throws Exception {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", RenamingAgent.class.getName());
    Path other = folder.resolve("other.jar");
    new JarOutputStream(Files.newOutputStream(other), manifest).close();
    String method = isArtemis ? "QueueImpl.internalAddSorted" : "Queue.doActualDispatch";

    Broker broker =
        start(Matrix.broker().withFlag("-javaagent:" + other + "=" + method).withPolicy(POLICY));

    assertRunsUnmanaged(broker, method);
  }

  private void assertRunsUnmanaged(Broker broker, String reason) throws Exception {
    send(clients.session(broker.nativeUrl(), null), "queue://q", 40, 100, DeliveryMode.PERSISTENT);
    Inbox.of(clients.session(broker.nativeUrl(), null), "queue://q").awaitAll(40);

    assertThat(broker.sluiceLines()).anyMatch(line -> line.contains(reason));
    try (Jvm status = Jvm.command("status", broker.jvm().pid())) {
      assertThat(status.awaitExit()).isNotZero();
      assertThat(String.join("\n", status.output())).contains(reason);
    }
  }

  private static void failInitializerOf(Path file) throws IOException {
    ClassNode type = new ClassNode();
    new ClassReader(Files.readAllBytes(file)).accept(type, 0);
    type.methods.removeIf(method -> method.name.equals("<clinit>"));
    MethodVisitor code = type.visitMethod(Opcodes.ACC_STATIC, "<clinit>", "()V", null, null);
    code.visitInsn(Opcodes.ACONST_NULL);
    code.visitInsn(Opcodes.ATHROW);
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    Files.write(file, writer.toByteArray());
  }
}
