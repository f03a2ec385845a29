package sluice.agent.instrument;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.agent.instrument.check.AdapterCheck;

/** A broker that differs in anything that its adapter uses is found out from its class files. */
class AdapterCheckTest {
  private static final ClassLoader BROKERS = AdapterCheckTest.class.getClassLoader();

  @ParameterizedTest
  @ValueSource(strings = {"Classic", "Artemis"})
  void reachesEveryClassOfTheAdapter(String broker) throws IOException {
    BrokerInstrumentation provider = ReleaseCheck.PROVIDERS.get(broker);
    AdapterCheck check = new AdapterCheck(provider, BROKERS);

    assertThat(check.mismatches).isEmpty();
    List<String> others = ReleaseCheck.classesOfOtherReleases(provider, BROKERS);
    assertThat(check.adapterClasses)
        .doesNotContainAnyElementsOf(others)
        .containsAll(
            ClassFiles.namesBeside(provider.getClass()).stream()
                .filter(type -> type.replace('/', '.').startsWith(provider.adapterPackage()))
                .filter(type -> !others.contains(type))
                // The protocol modules whose hooks lead to these are not on this class path.
                .filter(type -> !type.matches(".*/(Amqp|HiddenPropertyHooks).*"))
                .toList());
  }

  @ParameterizedTest
  @CsvSource({
    "Artemis, /Queue, getRingSize, Queue.getRingSize()",
    "Artemis, /QueueImpl, depageLock, QueueImpl.depageLock",
    "Artemis, /LinkedListImpl, addAfter, LinkedListImpl.addAfter",
    "Artemis, /PageTransactionInfoImpl, useRedelivery, PageTransactionInfoImpl.useRedelivery",
    "Artemis, /PagingStore, isPageFull, PagingStore.isPageFull()",
    "Classic, /TopicSubscription, dispatchMatched, dispatchMatched",
    "Classic, /MessageDatabase$LastAck, lastAckedSequence, LastAck.lastAckedSequence"
  })
  void namesAMemberThatIsGone(String broker, String type, String member, String expected) {
    String renamed = "x" + member.substring(1);

    assertThat(mismatches(broker, type + ".class", file -> file.replace(member, renamed)))
        .anyMatch(mismatch -> mismatch.contains(expected));
  }

  @Test
  void namesAClassThatIsGone() {
    assertThat(mismatches("Artemis", "/PageIterator.class", file -> ""))
        .contains("it has no class org/apache/activemq/artemis/core/paging/cursor/PageIterator");
  }

  @Test
  void allowsForAModuleThatIsLeftOut() {
    assertThat(mismatches("Classic", "/store/kahadb/", file -> "")).isEmpty();
  }

  @Test
  void namesAMethodThatTheAdapterWouldHaveToImplement() {
    UnaryOperator<String> adding =
        file -> {
          ClassWriter writer = new ClassWriter(0);
          new ClassReader(file.getBytes(ISO_8859_1)).accept(writer, 0);
          writer.visitMethod(
              Opcodes.ACC_PUBLIC | Opcodes.ACC_ABSTRACT, "rewind", "()V", null, null);
          return new String(writer.toByteArray(), ISO_8859_1);
        };

    assertThat(mismatches("Classic", "/PendingMessageCursor.class", adding))
        .containsExactly("it has a new PendingMessageCursor.rewind()");
  }

  @Test
  void namesAMethodThatIsPrivate() {
    UnaryOperator<String> hiding =
        file -> {
          ClassWriter writer = new ClassWriter(0);
          ClassVisitor hider =
              new ClassVisitor(Opcodes.ASM9, writer) {
                @Override
                public MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] thrown) {
                  int changed = name.equals("incDelivering") ? Opcodes.ACC_PRIVATE : access;
                  return super.visitMethod(changed, name, descriptor, signature, thrown);
                }
              };
          new ClassReader(file.getBytes(ISO_8859_1)).accept(hider, 0);
          return new String(writer.toByteArray(), ISO_8859_1);
        };

    assertThat(mismatches("Artemis", "/QueueImpl.class", hiding))
        .containsExactly("it has no QueueImpl.incDelivering(MessageReference)");
  }

  @Test
  void namesAHookWhoseHandlerNoLongerFits() {
    assertThat(
            mismatches(
                "Artemis",
                "/QueueImpl.class",
                file -> file.replace("/MessageReference;)V", "/MessageReferencx;)V")))
        .contains("it has other parameters for QueueImpl.refRemoved");
  }

  @Test
  void namesAHookWhoseLoopHasAnotherForm() {
    assertThat(
            mismatches(
                "Classic", "/TopicSubscription.class", file -> file.replace("hasNext", "hasMore")))
        .contains(
            "it has no loop around PendingMessageCursor.next in TopicSubscription.dispatchMatched");
  }

  /** Changes the class files whose names contain the text. One that becomes empty is absent. */
  private static Set<String> mismatches(String broker, String part, UnaryOperator<String> change) {
    ClassLoader host =
        new ClassLoader(BROKERS) {
          @Override
          public @Nullable InputStream getResourceAsStream(String name) {
            InputStream original = super.getResourceAsStream(name);
            if (original == null || !name.contains(part)) {
              return original;
            }
            try (original) {
              String file = change.apply(new String(original.readAllBytes(), ISO_8859_1));
              return file.isEmpty() ? null : new ByteArrayInputStream(file.getBytes(ISO_8859_1));
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }
        };
    return new AdapterCheck(ReleaseCheck.PROVIDERS.get(broker), host).mismatches;
  }
}
