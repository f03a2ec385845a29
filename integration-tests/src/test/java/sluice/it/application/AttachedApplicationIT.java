package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.Connection;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Jvm;

/** Attaching to an application whose connections are open. */
@ApplicationTest.WithoutFlag
class AttachedApplicationIT extends ApplicationTest {
  private static final String PID = String.valueOf(ProcessHandle.current().pid());

  @ParameterizedTest
  @EnumSource
  void openProducersAndListenersAreCoveredUntilTheDetach(Provider provider) throws Exception {
    Connection connection = closing(provider.factory().createConnection("ann", "secret"));
    connection.start();
    Session session = session(connection);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    BlockingQueue<Boolean> throughSluice = new LinkedBlockingQueue<>();
    listen(
        connection,
        "q",
        (own, message) ->
            throughSluice.add(
                Arrays.toString(new Throwable().getStackTrace()).contains("SluiceBridge")));
    producer.send(session.createMessage());
    assertThat(throughSluice.take()).isFalse();
    Files.writeString(
        POLICY,
        "policies: [{name: three, when: {operation: publish, user: ann}, limit: {rate: 1/h, burst: 3}}, {name: heard}]");

    assertThat(command("attach", PID, POLICY.toString()))
        .startsWith(PID + ": attached; policy file");
    producer.send(session.createMessage());
    assertThat(command("attach", PID, POLICY.toString())).contains("already attached");
    producer.send(session.createMessage());
    producer.send(session.createMessage());
    FutureTask<Object> fourth =
        inBackground(
            () -> {
              producer.send(session.createMessage());
              return null;
            });

    awaitWaiting(1);
    await().untilAsserted(() -> assertThat(throughSluice).containsExactly(true, true, true));
    assertThat(command("detach", PID)).isEqualTo(PID + ": detached");
    fourth.get();
    await().until(() -> throughSluice.size() == 4);
    throughSluice.clear();
    producer.send(session.createMessage());
    assertThat(throughSluice.take()).isFalse();
    assertThat(Application.sluiceLines())
        .anyMatch(line -> line.matches(".*'heard': 3 messages received, end to end p50 \\d+ ms.*"));
    assertThat(command("detach", PID)).endsWith("not attached");
  }

  @Test
  @Tag(Matrix.SLOW)
  void aDetachLeavesNoThreadAndNoProperty() throws Exception {
    Files.writeString(POLICY, "capacity: {handlers: 1}");
    command("attach", PID, POLICY.toString());
    Path other =
        Files.writeString(POLICY.resolveSibling("other, 2.yaml"), "policies: [{async: true}]");
    assertThat(command("attach", PID, other.toString()))
        .contains("other, 2.yaml loaded (1 policy)");
    Inbox inbox = Inbox.of(session(Provider.CLASSIC), "queue://" + prefix);
    Traffic.send(session(Provider.CLASSIC), "queue://" + prefix, 50);

    command("detach", PID);

    inbox.awaitAll(50);
    await()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().startsWith("sluice-")));
    assertThat(System.getProperties().stringPropertyNames())
        .noneMatch(name -> name.startsWith("sluice.answer"));
  }

  private static String command(String... arguments) throws Exception {
    Jvm command = Jvm.command(arguments);
    assertThat(command.awaitExit()).as("%s", command.output()).isZero();
    return String.join("\n", command.output());
  }
}
