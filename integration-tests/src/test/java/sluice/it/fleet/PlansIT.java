package sluice.it.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.XASession;
import java.util.List;
import java.util.Objects;
import org.apache.activemq.artemis.jms.client.ActiveMQXAConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.ArtemisConsole;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.Threads;
import sluice.testbed.fleet.Drill;
import sluice.testbed.fleet.Field;

/** Three brokers in a network or a cluster, and what they do about trouble. */
class PlansIT extends FieldTest {
  @BeforeAll
  void startField() throws Exception {
    start(Matrix.kind(), Matrix.kind().isArtemis() ? "ssl" : "");
  }

  @Test
  @Tag(Matrix.SLOW)
  void aClientOnAFadingLinkIsMovedAndTheReportTellsOfIt() throws Exception {
    Drill drill = drill().move();

    assertEachArrivedOnce(drill);
    String report = Reports.text("report", field.broker("a").logs().toString());
    assertThat(report)
        .contains("BRIDGES TO", "ROUND TRIP")
        .containsPattern(
            "client '" + drill.id + "-mobile': its round trip .* 150 ms; the cause is ")
        .contains("recommended: move '" + drill.id);
    assertThat(Reports.text("top", field.broker("a").jvm().pid(), "--count", "1"))
        .containsPattern("move +" + drill.id + "-mobile +to [bc] at tcp.* done");
  }

  @Test
  @Tag(Matrix.SLOW)
  void anOverloadedBrokerGivesSomeOfItsClientsAway() throws Exception {
    Drill drill = drill().split();

    assertEachArrivedOnce(drill);
    assertThat(field.rows("a", "connections", "name", drill.id + "-mobile.")).hasSizeBetween(1, 3);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aBrokerWithALowBatteryIsDrained() throws Exception {
    Drill drill = drill().drain();

    assertEachArrivedOnce(drill);
    assertThat(field.rows("a", "connections", "type", "client")).isEmpty();
    assertThat(field.await("c", "brokers", "name", "a").path("battery").asDouble()).isEqualTo(0.15);
  }

  /**
   * The client goes from a to b, and a hears of that through c first. A message that came from c
   * and went back there would have used both of its hops.
   */
  @Test
  @Tag(Matrix.CLASSIC)
  @Tag(Matrix.SLOW)
  void whatAClientLeavesBehindTakesNoDetourThatItHasNoHopsFor() throws Exception {
    field.bridge("a", "b").delay(60);
    // Too little charge to take a client, so the choice does not depend on measured delays.
    field.broker("c").turnDial(22);
    field.configure("c", "", Field.BATTERY);
    field.await("a", "brokers", "name", "c", "battery", "0.22");

    Drill drill = drill().drain();

    assertEachArrivedOnce(drill);
    assertThat(field.rows("b", "connections", "name", drill.id + "-mobile")).hasSize(1);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  @Tag(Matrix.SLOW)
  void aFadingBridgeGivesWayToADetourAndComesBackWhenThatIsCut() throws Exception {
    assertEachArrivedOnce(drill().reroute());
    field.await("a", "connections", "name", "to_c", "state", "parked");

    field.bridge("b", "c").cut();

    field.await("a", "connections", "name", "to_c", "state", "up");
    Inbox inbox =
        Inbox.of(clients.session(field.broker("c").nativeUrl(), null), "queue://restored");
    Traffic.send(
        clients.session(field.broker("a").nativeUrl(), null),
        "queue://restored",
        5,
        100,
        DeliveryMode.PERSISTENT);
    inbox.awaitAll(5);
  }

  @Test
  @Tag(Matrix.SLOW)
  void anAgentThatIsDetachedLeavesNothingAndRejoinsWhenAttached() throws Exception {
    Broker broker = field.broker("a");
    if (!field.kind.isArtemis()) {
      drill().reroute();
    }

    assertThat(Reports.text("detach", broker.jvm().pid())).endsWith("detached");
    field.await("c", "brokers", "name", "a", "heard", "false");
    if (!field.kind.isArtemis()) {
      field.bridge("a", "b").cut(); // Only the bridge that had given way is left.
    }
    Inbox inbox =
        Inbox.of(clients.session(field.broker("c").nativeUrl(), null), "queue://detached");
    Traffic.send(
        clients.session(broker.nativeUrl(), null),
        "queue://detached",
        5,
        100,
        DeliveryMode.PERSISTENT);
    inbox.awaitAll(5);
    field.await(
        "end of the threads",
        () ->
            broker.jvm().diagnose("Thread.print").stream()
                .noneMatch(line -> line.startsWith("\"sluice-fleet")));

    Reports.text("attach", broker.jvm().pid(), broker.policyFile().toString(), "--name", "a");
    field.await("c", "brokers", "name", "a", "heard", "true");
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  @Tag(Matrix.SLOW)
  void aClientTakesTheConnectorThatServesItsLinkBetter() throws Exception {
    Drill drill = drill().clientTransport();

    assertEachArrivedOnce(drill);
    assertThat(
            field.await("c", "plans", "type", "transport", "state", "done").path("goal").asText())
        .contains("ssl://");
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  @Tag(Matrix.SLOW)
  void aCoreBridgeTakesAnotherConnectorWhenTcpIsThrottled() throws Exception {
    assertEachArrivedOnce(drill().bridgeTransport());

    field.await("a", "connections", "name", "to_c at tcp.*", "type", "spare");
  }

  @Test
  @Tag(Matrix.SLOW)
  void brokersShareARateForDispatch() throws Exception {
    for (String name : Field.NAMES) {
      field.configure(
          name,
          "capacity: {dispatch: 100 KB/s}",
          "budgets: {capacity: dispatch, keeper: b, members: [a, c]}");
    }
    Session session = clients.session(field.broker("a").nativeUrl(), null);
    Inbox inbox = Inbox.of(session, "topic://shared");
    Traffic.send(
        clients.session(field.broker("a").nativeUrl(), null),
        "topic://shared",
        300,
        1000,
        DeliveryMode.NON_PERSISTENT);

    field.await("a", "slices", "rate", "9\\d{4}", "leased", "true");
    inbox.awaitAll(300);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aSubscriberOverTheCapIsSentToABrokerWithRoom() throws Exception {
    field.configure("c", "subscribers: {max: 0}", "");
    field.configure("a", "subscribers: {max: 0}", "act: redirect\nmovable: {client-id: follower}");
    Session stays = clients.session(field.mobileUrl(field.door("a")), "stranger");
    Session follows = clients.session(field.mobileUrl(field.door("a")), "follower");

    assertThatThrownBy(() -> Inbox.of(stays, "queue://capped"))
        .hasMessageContaining("subscriber cap");
    if (field.kind.isArtemis()) {
      assertThatThrownBy(() -> Inbox.of(follows, "queue://capped"))
          .hasMessageContaining("subscriber cap");
      field.await("b", "connections", "name", "follower");
    }
    // It is refused for as long as the latest beacons show no way to a broker with room.
    Inbox inbox =
        await()
            .ignoreException(JMSException.class)
            .until(() -> Inbox.of(follows, "queue://capped"), Objects::nonNull);

    field.await("b", "connections", "name", "follower");
    if (!field.kind.isArtemis()) {
      assertThat(clients.failures()).isEmpty();
    }
    Traffic.send(
        clients.session(field.broker("b").nativeUrl(), null),
        "queue://capped",
        5,
        100,
        DeliveryMode.PERSISTENT);
    inbox.awaitAll(5);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  @Tag(Matrix.SLOW)
  void aRedirectedSubscriberThatFallsBackIsRefused() throws Exception {
    field.configure("a", "subscribers: {max: 0}", "act: redirect\nmovable: all");
    field.door("b").cut();
    field.door("c").cut();
    Session session = clients.session(field.mobileUrl(field.door("a")), "returner");

    assertThatThrownBy(() -> Inbox.of(session, "topic://capped"))
        .hasMessageContaining("subscriber cap");
    field.await("a", "plans", "name", "returner", "state", "done");
  }

  @Test
  @Tag(Matrix.SLOW)
  void clientsThatCouldLoseOrRepeatAMessageStayAndGoOn() throws Exception {
    Session durable = clients.session(field.mobileUrl(field.door("a")), "durable");
    Inbox kept = Inbox.of(durable.createDurableSubscriber(durable.createTopic("kept"), "kept"));
    Session owing =
        clients
            .connect(field.mobileUrl(field.door("a")), "owing")
            .createSession(false, Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer unacknowledged = owing.createConsumer(owing.createQueue("owed"));
    Session local = clients.session(field.broker("a").nativeUrl(), "local");
    Traffic.send(local, "queue://owed", 1, 100, DeliveryMode.PERSISTENT);
    Traffic.next(unacknowledged);

    drainAllFromA();

    awaitStays("durable", "its durable.*");
    awaitStays("local", "it does not use the failover.*|it sends.*");
    field.await(
        "a",
        "plans",
        "name",
        "owing",
        "state",
        "failed",
        "text",
        "it leaves messages unacknowledged.*");
    Traffic.send(local, "queue://owed,topic://kept", 3, 100, DeliveryMode.PERSISTENT);
    assertThat(Traffic.receive(unacknowledged, 3)).containsExactly(0, 1, 2);
    kept.awaitAll(3);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aClientWhoseDurableSubscriptionIsClosedStays() throws Exception {
    Session session = clients.session(field.mobileUrl(field.door("a")), "absent");
    session.createDurableSubscriber(session.createTopic("missed"), "missed").close();
    session.createConsumer(session.createQueue("chores"));

    drainAllFromA();

    awaitStays("absent", "its durable.*");
    session.unsubscribe("missed");
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  @Tag(Matrix.SLOW)
  void clientsWhoseMessagesWouldNotFollowStay() throws Exception {
    Session local = clients.session(field.broker("a").nativeUrl(), null);
    MessageConsumer grouped = mobileConsumer("grouped");
    Traffic.send(
        local,
        "queue://grouped",
        1,
        100,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "convoy"));
    Traffic.next(grouped);
    mobileConsumer("purged");
    ArtemisConsole.updateQueue(local, "purged", "\"purge-on-no-consumers\": true");
    mobileConsumer("picked");
    local.createConsumer(local.createQueue("picked"), "color = 'blue'");
    var factory =
        new ActiveMQXAConnectionFactory(field.mobileUrl(field.door("a")).replace("core:", "tcp:"));
    factory.setClientID("branch");
    XASession branch = clients.adopt(factory.createXAConnection()).createXASession();
    branch.createConsumer(branch.createQueue("branch"));

    drainAllFromA();

    awaitStays("grouped", ".* has message groups.*");
    awaitStays("purged", "its queue is emptied.*");
    awaitStays("picked", ".* other consumers that select.*");
    awaitStays("branch", "it uses XA.*");
  }

  private MessageConsumer mobileConsumer(String name) throws JMSException {
    return clients.consumer(field.mobileUrl(field.door("a")), name, "queue://" + name);
  }

  private void drainAllFromA() throws Exception {
    field.broker("a").turnDial(10);
    field.configure("a", "", Field.BATTERY + "\nact: drain\nmovable: all");
  }

  private void awaitStays(String client, String reason) throws Exception {
    field.await("a", "plans", "name", client, "state", "recommended", "text", reason);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aTransactedConsumerIsMovedBetweenTwoTransactions() throws Exception {
    Session worker =
        clients
            .connect(field.mobileUrl(field.door("a")), "worker")
            .createSession(true, Session.SESSION_TRANSACTED);
    Inbox committed = new Inbox();
    worker
        .createConsumer(worker.createQueue("jobs"))
        .setMessageListener(
            job -> {
              try {
                MILLISECONDS.sleep(5);
                worker.commit();
                committed.add(Traffic.numberOf(job));
              } catch (JMSException | InterruptedException rolledBack) {
                committed.add(-1);
              }
            });
    field.broker("a").turnDial(10);
    field.configure("a", "", Field.BATTERY + "\nact: drain\nmovable: {client-id: worker}");

    Session source = clients.session(field.broker("a").nativeUrl(), null);
    Traffic.send(
        source,
        "queue://jobs",
        400,
        100,
        DeliveryMode.PERSISTENT,
        (job, number) -> Threads.sleepUntil(System.nanoTime() + MILLISECONDS.toNanos(6)));

    field.await("a", "plans", "name", "worker", "state", "done");
    assertThat(committed.awaitAtLeast(400))
        .containsExactlyInAnyOrderElementsOf(Traffic.numbers(400));
  }

  @Test
  @Tag(Matrix.SLOW)
  void malformedAndForeignControlMessagesAreCountedAndChangeNothing() throws Exception {
    // When an earlier test removes a budget, the messages about it that are under way are foreign.
    int foreignBefore = field.await("a", "agents", "malformed", "0").path("foreign").asInt();
    Session session = clients.session(field.broker("b").nativeUrl(), null);
    MessageProducer producer = session.createProducer(session.createTopic("Sluice.Fleet.main"));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    String beacon =
        "sluice-fleet-1 fleet=%s from=%s to=* run=r at=1 number=1\nbroker id=x clients=%s room=1\nend";
    for (Message message :
        List.of(
            session.createBytesMessage(),
            session.createTextMessage("<script>"),
            session.createTextMessage(beacon.formatted("main", "c", "-1")),
            session.createTextMessage(beacon.formatted("other", "c", "77")),
            session.createTextMessage(beacon.formatted("main", "z", "77")))) {
      message.setStringProperty("SluiceFor", "a");
      producer.send(message);
    }

    field.await("a", "agents", "malformed", "3", "foreign", String.valueOf(foreignBefore + 2));
    assertThat(field.rows("a", "brokers", "heard", "true"))
        .hasSize(3)
        .noneMatch(row -> row.path("clients").asInt() == 77);
    assertThat(Reports.metrics(field.reportPort("a")))
        .containsEntry("sluice_fleet_broker_heard{broker=\"c\"}", 1.0)
        .containsKey("sluice_fleet_bridge_round_trip_seconds{broker=\"b\"}");
  }
}
