package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.enforcement.cap.CapUsage;
import sluice.enforcement.cap.SubscriberRegistry;
import sluice.enforcement.cap.SubscriberSlot;
import sluice.spi.cap.CapExceededException;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Who gets a seat. */
class SubscriberRegistryTest {
  private final Simulation simulation = new Simulation("mode: off");
  private final SubscriberRegistry subscribers = simulation.enforcer.subscribers;

  private static Client user(String name) {
    return new Client.Builder("connection of " + name).user(name).build();
  }

  private static List<Address> topics(String... names) {
    return Stream.of(names).map(name -> Address.of(Address.Kind.TOPIC, name)).toList();
  }

  /** Takes a user's letter and a topic's. */
  private boolean admits(String who) {
    try {
      subscribers.admit(user(who.substring(0, 1)), topics(who.substring(1)));
      return true;
    } catch (CapExceededException refusal) {
      return false;
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {max: 2}                                  | ax ay
          {max: 1, per: destination}                | ax ay
          {max: 1, per: user}                       | ax bx vx
          {max: 1, per: client, when: {topic: x}}   | ax ay bx by vx
          {max: 1, exempt: high}                    | ax vx
          {max: 0, when: {not: {user: b}}}          | bx by
          [{max: 1, per: user}, {max: 2}]           | ax bx
          """)
  void admitsWhomTheCapsAllow(String caps, String admitted) {
    simulation.load("policies: [{when: {user: v}, importance: high}]\nsubscribers: " + caps);
    assertThat(Stream.of("ax", "ay", "bx", "by", "vx").filter(this::admits))
        .containsExactly(admitted.split(" "));
  }

  @Test
  void aCapThatAnEditAddsCountsThoseWhoAreThereAndEvictsNone() throws Exception {
    SubscriberSlot first = subscribers.admit(user("a"), topics("x"));
    SubscriberSlot second = subscribers.admit(user("b"), topics("x"));
    simulation.load("subscribers: {name: few, max: 1}");
    assertThat(subscribers.caps().get(0).subscriberCount()).isEqualTo(2);
    first.leave();
    first.leave();
    assertThatThrownBy(() -> subscribers.admit(user("c"), topics("x")))
        .hasMessageContaining("subscriber cap 'few' of 1 per broker");
    second.leave();
    assertThat(admits("cx")).isTrue();
  }

  @Test
  void oneWhoReturnsIsSeatedAndTheBrokersOwnAreNotCounted() throws Exception {
    simulation.load("subscribers: {max: 0}");
    subscribers.readmit(user("a"), topics("x"));
    subscribers.admit(user("a"), topics("ActiveMQ.Advisory.Queue"));
    subscribers.admit(user("a"), List.of(Address.of(Address.Kind.QUEUE, "replies").asTemporary()));
    subscribers.admit(new Client.Builder("c").bridge("b").build(), topics("x"));
    assertThat(subscribers.caps().get(0).subscriberCount()).isEqualTo(1);
  }

  @Test
  void aCompositeSubscriptionNeedsRoomAtEachOfItsDestinations() throws Exception {
    simulation.load("subscribers: {max: 1, per: destination}");
    subscribers.admit(user("a"), topics("x", "y"));
    assertThat(Stream.of("bx", "by", "bz").filter(this::admits)).containsExactly("bz");
  }

  @Test
  void anObservedCapOnlyCounts() {
    simulation.load(
        "mode: observe\npolicies: [{when: {user: v}, importance: high}]\nsubscribers: {max: 1, exempt: high}");
    assertThat(Stream.of("ax", "bx", "vx")).allMatch(this::admits);
    assertThat(subscribers.caps().get(0).wouldRefuse()).isEqualTo(1);
  }

  @Test
  void demandCountsEachWhoIsRefusedOnce() {
    simulation.load("subscribers: {max: 1, control: {target: 1/s}}");
    Stream.of("ax", "bx", "bx", "cx").forEach(this::admits);
    simulation.subscribe("a", "x").send(10).send(10);
    simulation.runMillis(1000);
    simulation.enforcer.metrics.settle();
    CapUsage period = subscribers.caps().get(0).takeUsage(simulation.nowNanos());
    assertThat(List.of(period.meanSubscribers, period.demand, period.delivered))
        .isEqualTo(List.of(1.0, 3, 2L));
  }

  @Test
  void aControlledCapStartsAtItsMaxWhateverWasFixedBefore() {
    simulation.load("subscribers: {max: 0}");
    simulation.load("subscribers: {max: 90, control: {target: 5/s}}");
    assertThat(subscribers.caps().get(0).limit()).isEqualTo(90);
  }
}
