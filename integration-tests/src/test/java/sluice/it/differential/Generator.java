package sluice.it.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import sluice.it.differential.Letter.Body;
import sluice.it.differential.Program.Ack;
import sluice.it.differential.Program.Batch;
import sluice.it.differential.Program.Browse;
import sluice.it.differential.Program.Ending;
import sluice.it.differential.Program.Exit;
import sluice.it.differential.Program.Kind;
import sluice.it.differential.Program.Line;
import sluice.it.differential.Program.Reader;
import sluice.it.differential.Program.Sender;
import sluice.it.differential.Program.Step;
import sluice.it.differential.Program.Stint;
import sluice.it.differential.Program.Style;
import sluice.it.differential.Treatment.Limit;
import sluice.it.differential.Treatment.Rank;
import sluice.it.differential.Treatment.Window;

/** Makes a seed's program: one that a correct broker finishes, whatever the timing. */
final class Generator {
  private final SplittableRandom random;
  private final boolean artemis;
  private final Wire wire;
  private final boolean topic;
  private final Treatment treatment;
  private final boolean branches;
  private final boolean groups;
  private final boolean expires;
  private final boolean schedules;
  private final boolean prioritizes;
  private final boolean allLate;
  private int letters;

  private Generator(long seed, boolean artemis) {
    this.artemis = artemis;
    random = new SplittableRandom(seed);
    wire =
        artemis
            ? oneOf(Wire.CORE, Wire.CORE, Wire.CORE, Wire.AMQP, Wire.OPENWIRE)
            : chance(10) ? Wire.AMQP : Wire.OPENWIRE;
    topic = chance(45);
    treatment =
        new Treatment(
            chance(20) && !stallsWhenShort(),
            oneOf(Rank.EQUAL, Rank.SELECTOR, Rank.SELECTOR, Rank.PUBLISHER, Rank.PRIORITY),
            chance(35),
            oneOf(Window.values()),
            oneOf(Limit.values()));
    // Artemis has wildcards for topics only.
    branches = (topic || !artemis) && chance(20);
    groups = chance(35);
    expires = chance(20);
    schedules = chance(15);
    prioritizes = treatment.rank() == Rank.PRIORITY || chance(15);
    allLate = chance(30);
  }

  static Program program(long seed, boolean artemis) {
    return new Generator(seed, artemis).program(seed);
  }

  private Program program(long seed) {
    List<Sender> senders = IntStream.range(0, oneOf(1, 1, 2, 3)).mapToObj(this::sender).toList();
    List<Line> lines =
        topic
            ? IntStream.range(0, oneOf(1, 1, 2, 3)).mapToObj(this::subscription).toList()
            : List.of(queue());
    List<Browse> browses = new ArrayList<>();
    if (!topic && chance(40)) {
      // Artemis lets a CORE or AMQP browser take a lack of credit for the end of the queue.
      int prefetch = artemis && wire != Wire.OPENWIRE && allLate ? 1000 : prefetch();
      // A pulling OpenWire browser hangs if a consumer takes the message that it was to get,
      // and Artemis now and then ends its browse early.
      prefetch = wire == Wire.OPENWIRE && (artemis || !allLate) ? Math.max(1, prefetch) : prefetch;
      // Artemis gives an OpenWire browser no credit back for a message that has expired.
      prefetch = artemis && wire == Wire.OPENWIRE && expires ? 1000 : prefetch;
      browses.add(new Browse(oneOf(Filter.values()), prefetch, allLate));
    }
    return new Program(seed, artemis, wire, topic, treatment, senders, lines, browses);
  }

  private Sender sender(int sender) {
    boolean transacted = chance(35);
    int persistentPercent = oneOf(0, 0, 100, 100, 50);
    List<Batch> batches = new ArrayList<>();
    for (int left = chance(2) ? between(50, 250) : between(3, 20); left > 0; ) {
      List<Letter> batch = new ArrayList<>();
      for (int more = transacted ? between(1, 8) : left; more > 0 && left > 0; more--, left--) {
        batch.add(letter(sender, chance(persistentPercent)));
      }
      batches.add(new Batch(!transacted || chance(80), batch));
    }
    return new Sender(transacted, batches);
  }

  private Letter letter(int sender, boolean persistent) {
    int group = groups && chance(60) ? between(0, 2) : -1;
    boolean scheduled = schedules && group < 0 && chance(25);
    Body body = oneOf(Body.values());
    return new Letter(
        letters++,
        sender,
        branches ? between(0, 1) : 0,
        between(0, 2),
        "t" + oneOf(0, 0, 1, 2),
        // A group's owner must select all of it.
        group < 0 ? chance(50) : group % 2 == 0,
        group < 0 ? null : "g" + sender + group,
        persistent,
        // A broker's own priorities would reorder a group.
        !prioritizes ? 4 : List.of(1, 4, 8).get(group < 0 ? between(0, 2) : group),
        body,
        body == Body.NONE ? 0 : size(),
        !expires || scheduled ? 0 : oneOf(0L, 0L, Letter.LONG_LIFE_MILLIS, (long) between(1, 300)),
        scheduled ? between(1, 200) : 0);
  }

  private int size() {
    if (treatment.spilling() || chance(96)) {
      return chance(70) ? between(1, 200) : between(200, 2500);
    }
    return chance(90) ? between(2500, 30_000) : between(100_000, 130_000);
  }

  private Line queue() {
    List<Filter> filters =
        oneOf(
            List.of(Filter.ALL),
            List.of(Filter.ALL),
            List.of(Filter.ALL),
            List.of(Filter.ALL, Filter.ALL),
            List.of(Filter.RED, Filter.BLUE),
            List.of(Filter.ALL, Filter.RED, Filter.ALL));
    List<Reader> readers =
        filters.stream()
            .map(filter -> reader(filter, filters.size() > 1, stints(), false))
            .toList();
    return new Line(Kind.QUEUE, Filter.ALL, branches, false, readers);
  }

  private Line subscription(int index) {
    Kind kind =
        artemis && wire != Wire.OPENWIRE && chance(40)
            ? oneOf(Kind.SHARED, Kind.SHARED_DURABLE)
            : oneOf(Kind.PLAIN, Kind.DURABLE);
    // Somebody must wait for each scheduled message, or it would outlive the program.
    boolean takesAll = schedules && index == 0;
    Filter filter = takesAll || chance(60) ? Filter.ALL : oneOf(Filter.values());
    // Artemis can keep an OpenWire subscriber's messages until its connection closes.
    boolean lingers = artemis && wire == Wire.OPENWIRE;
    boolean leftEarly = kind == Kind.PLAIN && !takesAll && chance(20) && !lingers;
    int count = kind == Kind.SHARED || kind == Kind.SHARED_DURABLE ? between(1, 3) : 1;
    List<Reader> readers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      // The first reader keeps a subscription that does not last alive.
      readers.add(reader(filter, count > 1, kind.lasts() || i > 0 ? stints() : 1, leftEarly));
    }
    return new Line(kind, filter, branches && (takesAll || chance(75)), leftEarly, readers);
  }

  private int stints() {
    return oneOf(1, 1, 2, 2, 3);
  }

  private Reader reader(Filter filter, boolean rivalled, int count, boolean leavesEarly) {
    int prefetch = prefetch();
    // Classic blocks the producers of a topic whose memory is full of a subscriber's prefetch.
    boolean mayBeLate = artemis || !topic || !treatment.spilling();
    List<Stint> stints = new ArrayList<>();
    for (int i = 1; i <= count; i++) {
      stints.add(stint(filter, prefetch, rivalled, i < count || leavesEarly));
    }
    return new Reader(filter, prefetch, mayBeLate && (allLate || chance(15)), stints);
  }

  private Stint stint(Filter filter, int prefetch, boolean rivalled, boolean endsEarly) {
    Ack ack = oneOf(Ack.values());
    // Lazy acknowledgements would never reopen a firm window, nor free a small memory, nor a limit
    // on work in flight for the messages that this reader does not select, or whose group is a
    // rival's.
    boolean blocksOthers =
        treatment.limit() == Limit.WORKERS && (filter != Filter.ALL || (groups && rivalled));
    if (ack == Ack.DUPS_OK
        && (treatment.window() == Window.FIRM || treatment.spilling() || blocksOthers)) {
      ack = Ack.AUTO;
    }
    Style style =
        oneOf(
            Style.LISTENER,
            Style.LISTENER,
            Style.BLOCKING,
            Style.BLOCKING,
            Style.TIMED,
            Style.NO_WAIT);
    if (style == Style.LISTENER && prefetch == 0 && wire == Wire.OPENWIRE) {
      style = Style.BLOCKING; // The client refuses a listener.
    }
    // One that waits for a full batch would wait for ever if a rival took the rest.
    int most = ack.isAutomatic() || (rivalled && !style.polls()) ? 1 : Treatment.FIRM_BATCH;
    // After a redelivery or an expiry, OpenWire may not let a batch outgrow the prefetch.
    if (wire == Wire.OPENWIRE && !style.polls() && prefetch > 0) {
      most = Math.min(most, prefetch);
    }
    // CORE's recover goes wrong in a listener, and for individual acknowledgements.
    boolean recovers =
        wire != Wire.CORE
            || ack == Ack.TRANSACTED
            || (ack == Ack.CLIENT && style != Style.LISTENER);
    List<Step> steps = new ArrayList<>();
    for (int left = between(endsEarly ? 1 : 0, ack.isAutomatic() ? 6 : 3); left > 0; left--) {
      Ending ending =
          ack.isAutomatic() || chance(50)
              ? Ending.KEEP
              : endsEarly && left == 1 ? Ending.ABANDON : Ending.GIVE_BACK;
      if (ending == Ending.GIVE_BACK && !recovers) {
        ending = Ending.KEEP;
      }
      steps.add(new Step(between(1, most), ending));
    }
    Exit exit = chance(5) ? Exit.CONNECTION : oneOf(Exit.CONSUMER, Exit.SESSION);
    if (wire == Wire.AMQP && ack == Ack.TRANSACTED && exit == Exit.CONSUMER) {
      exit = Exit.SESSION; // Qpid would put the close off, and Classic then repeats messages.
    }

    return new Stint(ack, style, steps, between(1, most), exit);
  }

  private int prefetch() {
    return oneOf(stallsWhenShort() ? 1 : 0, 1, 4, 4, 1000, 1000);
  }

  /** Classic's AMQP consumers can stall by themselves with no prefetch, or with little memory. */
  private boolean stallsWhenShort() {
    return wire == Wire.AMQP && !artemis;
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  private int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
