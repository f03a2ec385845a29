package sluice.it.differential.setups;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.it.differential.Letter;
import sluice.it.differential.Letter.Body;
import sluice.it.differential.Treatment;
import sluice.it.differential.Treatment.Limit;
import sluice.it.differential.Treatment.Rank;
import sluice.it.differential.Treatment.Window;
import sluice.it.differential.Wire;
import sluice.it.differential.setups.Scenario.AtBroker;
import sluice.it.differential.setups.Scenario.Consumer;
import sluice.it.differential.setups.Scenario.Container;
import sluice.it.differential.setups.Scenario.Producer;
import sluice.it.differential.setups.Scenario.Target;
import sluice.it.differential.setups.SetUp.Reach;
import sluice.it.support.Matrix;
import sluice.testbed.BrokerKind;

/**
 * Makes the scenario of a set-up and a seed. Consecutive seeds take the set-up's routes in turn.
 */
final class Scenarios {
  static final long LIFE_MILLIS = 200;

  private static final String RED = "colour='red'";
  private static final String BLUE = "colour='blue'";
  private static final Predicate<Letter> ALL = letter -> true;
  private static final Predicate<Letter> IS_RED = Letter::red;

  private final SetUp setUp;
  private final long seed;
  private final Route route;
  private final SplittableRandom random;
  private final int size;
  private final Treatment treatment;
  private final Wire wire;
  private final String family;

  /** The broker of the producers, and that of most consumers. */
  private final int near;

  private final int far;
  private final List<AtBroker> before = new ArrayList<>();
  private final List<Producer> producers = new ArrayList<>();
  private final List<AtBroker> afterSending = new ArrayList<>();
  private final List<AtBroker> midway = new ArrayList<>();
  private final List<Target> targets = new ArrayList<>();
  private final List<AtBroker> emptied = new ArrayList<>();

  private final List<AtBroker> atEnd = new ArrayList<>();

  private Scenarios(SetUp setUp, long seed) {
    this.setUp = setUp;
    this.seed = seed;
    route = setUp.routes.get(Math.floorMod(seed, setUp.routes.size()));
    random = new SplittableRandom(seed * 31 + setUp.name().hashCode());
    // The larger ones go past Classic's page of 200 messages, and a burst past its pending limit.
    boolean large = oneIn(12) && route != Route.DEAD_LETTER && !setUp.isSpring();
    size = route == Route.BURST ? 1600 : large ? random.nextInt(250, 450) : random.nextInt(15, 70);
    // A stock Artemis can repeat the messages that it reads from its pages during a move.
    boolean canSpill = setUp.canSpill() && !(setUp.isArtemis() && route == Route.MOVED);
    treatment =
        new Treatment(
            oneIn(3) && canSpill,
            pick(
                Rank.EQUAL,
                Rank.SELECTOR,
                Rank.SELECTOR,
                Rank.PUBLISHER,
                Rank.PUBLISHER,
                Rank.PRIORITY),
            oneIn(3),
            pick(Window.values()),
            size > 100 ? Limit.NONE : pick(Limit.values()));
    wire = pickWire();
    family = treatment.prefix() + ".p" + seed + ".";
    near = setUp.reach == Reach.BOTH_WAYS ? random.nextInt(2) : 0;
    far = setUp.reach == Reach.LOCAL ? near : 1 - near;
  }

  static Scenario of(SetUp setUp, long seed) {
    return new Scenarios(setUp, seed).make();
  }

  private Scenario make() {
    switch (route) {
      case QUEUE -> queue();
      case TOPIC -> topic();
      case BURST -> burst();
      case VIRTUAL_TOPIC -> virtualTopic();
      case COMPOSITE -> composite();
      case DIVERT -> divert();
      case LAST_VALUE -> lastValue();
      case DEAD_LETTER, EXPIRY -> deadLetters();
      case MOVED -> moved();
      case BRIDGED -> bridged();
      case FROM_MIRROR -> fromMirror();
    }
    // A federation acknowledges by the megabyte, so its source keeps the last messages.
    if (route != Route.FROM_MIRROR && setUp != SetUp.ARTEMIS_FEDERATION) {
      emptied.add(new AtBroker(0, family));
    }
    // Classic goes on counting a repeat that it has discarded after a reconnect.
    if ((far != near && setUp != SetUp.CLASSIC_RECONNECTING) || setUp == SetUp.ARTEMIS_MIRROR) {
      emptied.add(new AtBroker(1, family));
    }
    // On a stock 5.16 too, these now and then still count a message that has been delivered.
    boolean miscounts =
        setUp == SetUp.CLASSIC_AUDITED_DUPLEX
            || (setUp == SetUp.CLASSIC_DUPLEX && route == Route.VIRTUAL_TOPIC);
    if (miscounts && Matrix.kind() == BrokerKind.CLASSIC_5) {
      emptied.clear();
    }
    return new Scenario(
        setUp,
        seed,
        route,
        treatment,
        wire,
        before,
        producers,
        afterSending,
        midway,
        targets,
        emptied,
        atEnd);
  }

  private void queue() {
    String queue = family + "queue";
    if (setUp == SetUp.ARTEMIS_FEDERATION) {
      create(near, queue);
    } else if (setUp == SetUp.CLASSIC_RECONNECTING) {
      before.add(new AtBroker(near, "bridge " + queue));
      midway.add(new AtBroker(far, "cut " + queue));
      atEnd.add(new AtBroker(near, "unbridge " + queue));
    }
    produce("queue://" + queue);
    boolean late = oneIn(2);
    if (oneIn(4)) {
      // A stock cluster can stall when it redistributes a paged backlog to consumers that select.
      late &= setUp != SetUp.ARTEMIS_CLUSTER || !treatment.spilling();
      consume(queue, RED, IS_RED, late, List.of(consumer(far)));
      consume(queue, BLUE, IS_RED.negate(), late, List.of(consumer(far)));
    } else if (oneIn(3)) {
      consume(queue, null, ALL, late, List.of(consumer(far), consumer(pick(near, far))));
    } else {
      consume(queue, null, ALL, late, List.of(consumer(far)));
    }
  }

  private void topic() {
    String topic = "topic://" + family + "topic";
    produce(topic);
    boolean durable = oneIn(2);
    for (int i = 0, count = random.nextInt(1, 4); i < count; i++) {
      boolean selects = oneIn(4);
      targets.add(
          new Target(
              topic,
              selects ? RED : null,
              durable,
              oneIn(2),
              far != near,
              setUp.keepsOrder(),
              List.of(consumer(i == 0 ? far : pick(near, far))),
              numbers(selects ? IS_RED : ALL)));
    }
  }

  private void burst() {
    String topic = "topic://" + family + "burst";
    producers.add(new Producer(near, topic, size, letters(0, 0, size)));
    Consumer roomy =
        new Consumer(near, Short.MAX_VALUE, AUTO_ACKNOWLEDGE, 1, false, Container.NONE);
    targets.add(new Target(topic, null, false, false, false, true, List.of(roomy), numbers(ALL)));
  }

  private void virtualTopic() {
    produce("topic://" + family + "virtual");
    for (String prefix : List.of("Consumer.a." + family, "Consumer.b." + family)) {
      create(near, prefix + "virtual");
      consume(prefix + "virtual", ALL, oneIn(2));
      emptied.add(new AtBroker(near, prefix));
      emptied.add(new AtBroker(far, prefix));
    }
  }

  private void composite() {
    String first = family + "first";
    String second = family + "second";
    if (oneIn(2)) {
      produce("queue://" + first + "," + second);
    } else {
      before.add(new AtBroker(near, "forward %sboth %s %s".formatted(family, first, second)));
      produce("queue://" + family + "both");
    }
    consume(first, ALL, oneIn(2));
    consume(second, ALL, oneIn(2));
  }

  private void divert() {
    String first = create(near, family + "first");
    String second = create(near, family + "second");
    boolean copies = oneIn(2);
    before.add(
        new AtBroker(near, String.join(" ", copies ? "copy" : "divert", first, second, RED)));
    produce("queue://" + first);
    consume(first, copies ? ALL : IS_RED.negate(), oneIn(2));
    consume(second, IS_RED, oneIn(2));
  }

  private void lastValue() {
    String queue = family + "queue";
    before.add(new AtBroker(near, "last-value " + queue + " tenant"));
    List<Letter> letters = letters(0, 0, size);
    producers.add(new Producer(near, "queue://" + queue, pick(0, 0, 7), letters));
    Set<Letter> newest =
        Set.copyOf(
            letters.stream()
                .collect(toMap(Letter::tenant, letter -> letter, (older, newer) -> newer))
                .values());
    consume(queue, newest::contains, oneIn(2));
  }

  /** The shipped configurations have one dead-letter queue for all scenarios. */
  private void deadLetters() {
    String queue = family + "queue";
    String dead = queue + ".dead";
    if (setUp == SetUp.CLASSIC_SHIPPED) {
      dead = "ActiveMQ.DLQ";
    } else if (setUp == SetUp.ARTEMIS_SHIPPED) {
      dead = route == Route.EXPIRY ? "ExpiryQueue" : "DLQ";
    } else if (setUp.isArtemis()) {
      before.add(new AtBroker(near, "dead-letters " + queue + " " + create(near, dead)));
    }
    produce("queue://" + queue);
    if (route == Route.EXPIRY) {
      consume(queue, IS_RED.negate(), true);
    } else {
      Consumer rejecting =
          new Consumer(near, pick(1, 5, 100), SESSION_TRANSACTED, 1, true, Container.NONE);
      consume(queue, null, IS_RED.negate(), oneIn(2), List.of(rejecting));
    }
    targets.add(
        new Target(
            "queue://" + dead,
            setUp.isShipped() ? "JMSCorrelationID='p" + seed + "'" : null,
            false,
            !setUp.isShipped() && oneIn(2),
            false,
            false,
            List.of(consumer(near)),
            numbers(IS_RED)));
  }

  private void moved() {
    String source = create(near, family + "source");
    String target = create(near, family + "target");
    produce("queue://" + source);
    // A stock Classic cannot select past what its memory holds.
    boolean all = treatment.spilling() || oneIn(2);
    afterSending.add(new AtBroker(near, "move " + source + " " + target + (all ? "" : " " + RED)));
    consume(source, all ? ALL.negate() : IS_RED.negate(), true);
    consume(target, all ? ALL : IS_RED, oneIn(2));
  }

  private void bridged() {
    String queue = create(near, create(far, family + "queue"));
    (oneIn(2) ? before : afterSending).add(new AtBroker(near, "bridge " + queue));
    produce("queue://" + queue);
    consume(queue, ALL, oneIn(2));
  }

  /** The mirror ends empty only if it has removed just those that were consumed at the source. */
  private void fromMirror() {
    String queue = create(near, create(1, family + "queue"));
    produce("queue://" + queue);
    if (treatment.spilling() || oneIn(3)) {
      consume(queue, null, ALL, true, List.of(consumer(1)));
    } else {
      consume(queue, RED, IS_RED, oneIn(2), List.of(consumer(0)));
      consume(queue, BLUE, IS_RED.negate(), true, List.of(consumer(1)));
    }
  }

  private String create(int broker, String queue) {
    before.add(new AtBroker(broker, "queue " + queue));
    return queue;
  }

  private void produce(String destination) {
    int count = setUp == SetUp.CLASSIC_RECONNECTING ? 1 : random.nextInt(1, 3);
    int each = size / count;
    for (int i = 0; i < count; i++) {
      producers.add(new Producer(near, destination, pick(0, 0, 4, 25), letters(i, i * each, each)));
    }
  }

  private List<Letter> letters(int producer, int first, int count) {
    // A cut bridge may lose the others, and Classic's shipped configuration keeps no dead ones.
    boolean onlyPersistent =
        setUp == SetUp.CLASSIC_RECONNECTING
            || (setUp == SetUp.CLASSIC_SHIPPED
                && (route == Route.DEAD_LETTER || route == Route.EXPIRY));
    int persistentOfTwo = onlyPersistent ? 2 : route == Route.BURST ? 0 : pick(0, 1, 2, 2);
    // Artemis's client sorts its buffer by priority, and so could end on an older value. The
    // mirror of a stock 2.31 loses messages where priorities differ.
    boolean prioritized =
        treatment.rank() == Rank.PRIORITY
            && route != Route.LAST_VALUE
            && setUp != SetUp.ARTEMIS_MIRROR;
    // The federation of a stock Artemis 2.31 stalls after a large message.
    boolean takesLarge = setUp != SetUp.ARTEMIS_FEDERATION;
    List<Letter> letters = new ArrayList<>();
    for (int number = first; number < first + count; number++) {
      boolean red = oneIn(route == Route.DEAD_LETTER ? 5 : 2);
      letters.add(
          new Letter(
              number,
              producer,
              0,
              pick(0, 1, 1, 2),
              pick("t0", "t0", "t1", "t2", "t3"),
              red,
              null,
              random.nextInt(2) < persistentOfTwo,
              prioritized ? pick(1, 4, 4, 8) : 4,
              pick(Body.TEXT, Body.BYTES),
              size > 100 ? 20 : oneIn(80) && takesLarge ? 25_000 : random.nextInt(1, 800),
              red && route == Route.EXPIRY ? LIFE_MILLIS : 0,
              0));
    }
    return letters;
  }

  private void consume(String queue, Predicate<Letter> due, boolean late) {
    consume(queue, null, due, late, List.of(consumer(far)));
  }

  private void consume(
      String queue,
      @Nullable String selector,
      Predicate<Letter> due,
      boolean late,
      List<Consumer> consumers) {
    // A cluster redistributes what came before it knew of a consumer, and not in order. Nor
    // does a broker move in order what its memory does not hold.
    boolean cluster = setUp == SetUp.ARTEMIS_CLUSTER;
    boolean ordered =
        setUp.keepsOrder()
            && !(cluster && late)
            && !(route == Route.MOVED && treatment.spilling())
            && consumers.stream().noneMatch(each -> each.container() == Container.UNCACHED);
    targets.add(
        new Target(
            "queue://" + queue,
            selector,
            false,
            late,
            cluster && !late,
            ordered,
            consumers,
            numbers(due)));
  }

  private Consumer consumer(int broker) {
    if (setUp.isSpring()) {
      Container container =
          pick(Container.SIMPLE, Container.DEFAULT, Container.POOLED, Container.UNCACHED);
      int prefetch = container == Container.UNCACHED ? 0 : pick(1, 5, 100);
      return new Consumer(
          broker, prefetch, pick(AUTO_ACKNOWLEDGE, SESSION_TRANSACTED), 1, false, container);
    }
    return new Consumer(
        broker,
        route == Route.TOPIC ? pick(5, 100, 1000) : pick(0, 1, 5, 100, 1000),
        pick(AUTO_ACKNOWLEDGE, CLIENT_ACKNOWLEDGE, SESSION_TRANSACTED),
        random.nextInt(1, Treatment.FIRM_BATCH + 1),
        false,
        Container.NONE);
  }

  /** Only the broker's own client can use composite names, or gives up on a message. */
  private Wire pickWire() {
    Wire own = setUp.isArtemis() ? Wire.CORE : Wire.OPENWIRE;
    return switch (route) {
      case COMPOSITE, DEAD_LETTER, BURST -> own;
      // A stock Classic gives an AMQP client nothing from an expiry queue.
      case EXPIRY ->
          setUp.isShipped() || !setUp.isArtemis() ? own : pick(own, Wire.OPENWIRE, Wire.AMQP);
      default -> pick(own, own, Wire.OPENWIRE, Wire.AMQP);
    };
  }

  private Set<Integer> numbers(Predicate<Letter> due) {
    return producers.stream()
        .flatMap(producer -> producer.letters().stream())
        .filter(due)
        .map(Letter::number)
        .collect(toSet());
  }

  private boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
