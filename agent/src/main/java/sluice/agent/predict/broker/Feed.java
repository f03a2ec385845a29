package sluice.agent.predict.broker;

import static java.util.stream.Collectors.toList;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import sluice.enforcement.Gauge;
import sluice.enforcement.Intake;
import sluice.policy.match.Client;
import sluice.policy.model.Traffic;

/** The producers of one class. Messages fall due on their timetable, whatever is held back. */
final class Feed {

  private final Machine machine;
  private final Score score;
  private final Traffic traffic;
  private final List<Backlog> backlogs;
  private final SplittableRandom random;
  private final List<Producer> producers;
  private final double meanGapNanos;
  private double dueNanos;
  private int made;

  Feed(Machine machine, Score score, List<Backlog> backlogs, SplittableRandom random) {
    this.machine = machine;
    this.score = score;
    this.traffic = score.traffic;
    this.backlogs = backlogs;
    this.random = random;
    this.producers = traffic.producers.stream().map(Producer::new).collect(toList());
    this.meanGapNanos = 1e9 / (traffic.perSecond * score.load);
  }

  void start() {
    makeAfter(traffic.steady ? random.nextDouble() : randomGaps());
  }

  private void makeAfter(double gaps) {
    dueNanos += gaps * meanGapNanos;
    machine.clock.after((long) dueNanos - machine.clock.nowNanos(), this::make);
  }

  private void make() {
    Producer producer = producers.get(made++ % producers.size());
    score.offered();
    producer.due.add(new Message(score, producer.client, random, machine.clock.nowNanos()));
    producer.send();
    makeAfter(traffic.steady ? 1 : randomGaps());
  }

  private double randomGaps() {
    return -Math.log(1 - random.nextDouble());
  }

  private final class Producer {
    final Client client;
    final Deque<Message> due = new ArrayDeque<>();
    private final Intake intake;
    private boolean held;

    Producer(Client client) {
      this.client = client;
      this.intake = machine.enforcer.intake(client);
    }

    void send() {
      while (!held && !due.isEmpty()) {
        Message message = due.remove();
        held =
            machine.enforcer.gatesProducers(Gauge.UNLIMITED)
                && !intake.charge(traffic.address, message, Gauge.UNLIMITED);
        backlogs.forEach(backlog -> backlog.add(message));
        if (held) {
          intake.whenPaid(this::resume);
        }
      }
    }

    private void resume() {
      held = false;
      send();
    }
  }
}
