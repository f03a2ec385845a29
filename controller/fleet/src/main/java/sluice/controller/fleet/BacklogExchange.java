package sluice.controller.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;
import sluice.controller.control.ControlSender;
import sluice.enforcement.share.RemoteQueues;
import sluice.policy.model.FleetSettings;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.QueueLoad;

/**
 * Asks other brokers how many messages wait in the queues that this one sends to, and answers their
 * questions. The answers become credit in {@link RemoteQueues}. Nothing is sent while no credit is
 * low. One thread makes all calls.
 */
final class BacklogExchange {
  static final String QUESTION = "backlog-question";
  static final String ANSWER = "backlog-answer";

  /** The least time between two questions to one broker. */
  private static final long SPACING_NANOS = MILLISECONDS.toNanos(100);

  /** Messages go without credit to a broker that has not answered in this time. */
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(2);

  private final ManagedBroker broker;
  private final RemoteQueues queues;
  private final ControlSender sender;

  /** By the name of each one's agent. */
  private final Map<String, Peer> peers = new HashMap<>();

  private long questions;

  private static final class Peer {
    final String id;
    long askedNanos;

    /** The number of the question that is not yet answered, and its queues; 0 for none. */
    long question;

    List<String> asked = new ArrayList<>();
    boolean isSilent;

    Peer(String id, long nowNanos) {
      this.id = id;
      askedNanos = nowNanos - SPACING_NANOS;
    }
  }

  BacklogExchange(ManagedBroker broker, RemoteQueues queues, ControlSender sender) {
    this.broker = broker;
    this.queues = queues;
    this.sender = sender;
  }

  /** Throws IllegalArgumentException if a question or an answer is malformed. */
  static void check(ControlMessage message) {
    message.subject().number("number");
    for (ControlRecord queue : message.recordsOf("queue")) {
      queue.text("name");
      queue.numberOr(0, "backlog");
      queue.numberOr(0, "arrivals");
    }
  }

  /** Sets the brokers that can be asked: the provider's id of each, by its agent's name. */
  void follow(Map<String, String> ids, long nowNanos) {
    peers.entrySet().removeIf(peer -> !peer.getValue().id.equals(ids.get(peer.getKey())));
    ids.forEach((name, id) -> peers.computeIfAbsent(name, unused -> new Peer(id, nowNanos)));
    publishPeers();
    if (queues.areKnown()) {
      broker.offerBacklogs();
    }
  }

  /** Sends the questions that are due. Returns the nanoseconds until more may be. */
  long step(FleetSettings fleet, long nowNanos) {
    long soonest = Long.MAX_VALUE;
    for (Map.Entry<String, Peer> each : peers.entrySet()) {
      Peer peer = each.getValue();
      if (peer.question != 0 && nowNanos - peer.askedNanos >= TIMEOUT_NANOS) {
        peer.question = 0;
        peer.isSilent = true;
        publishPeers();
      }
      if (peer.question == 0) {
        List<String> low = queues.lowAt(peer.id);
        if (low.isEmpty() && !peer.isSilent) {
          continue;
        }
        if (nowNanos - peer.askedNanos >= SPACING_NANOS) {
          ask(fleet, each.getKey(), peer, low, nowNanos);
        }
      }
      long wait = peer.question == 0 ? SPACING_NANOS : TIMEOUT_NANOS;
      soonest = Math.min(soonest, peer.askedNanos + wait - nowNanos);
    }
    return soonest;
  }

  void onMessage(ControlMessage message, FleetSettings fleet) {
    if (message.subject().kind.equals(QUESTION)) {
      answer(message, fleet);
      return;
    }
    Peer peer = peers.get(message.from);
    if (peer == null || peer.question != (long) message.subject().number("number")) {
      return;
    }
    Map<String, ControlRecord> answers = new HashMap<>();
    message.recordsOf("queue").forEach(queue -> answers.put(queue.text("name"), queue));
    for (String queue : peer.asked) {
      // A queue whose name did not fit into a message counts as unknown, and so is not held up.
      ControlRecord answer = answers.getOrDefault(queue, new ControlRecord("queue"));
      queues.answered(
          peer.id,
          queue,
          (long) answer.numberOr(-1, "backlog"),
          (long) answer.numberOr(-1, "arrivals"));
    }
    peer.question = 0;
    if (peer.isSilent) {
      peer.isSilent = false;
      publishPeers();
    }
  }

  /** Lets everything go that waits for credit. */
  void close() {
    peers.clear();
    publishPeers();
  }

  private void ask(FleetSettings fleet, String name, Peer peer, List<String> low, long nowNanos) {
    peer.question = ++questions;
    peer.asked = low;
    peer.askedNanos = nowNanos;
    List<ControlRecord> records = new ArrayList<>();
    records.add(new ControlRecord(QUESTION).put("number", (double) peer.question));
    for (String queue : low) {
      queues.asking(peer.id, queue);
      records.add(new ControlRecord("queue").put("name", queue));
    }
    sender.send(fleet, name, records);
  }

  private void answer(ControlMessage question, FleetSettings fleet) {
    List<ControlRecord> records = new ArrayList<>();
    records.add(new ControlRecord(ANSWER).put("number", question.subject().number("number")));
    for (ControlRecord queue : question.recordsOf("queue")) {
      QueueLoad load = broker.loadOf(queue.text("name"));
      records.add(
          queue
              .put("backlog", backlogOf(queue.text("name"), load))
              .put("arrivals", load.arrivals < 0 ? Double.NaN : (double) load.arrivals));
    }
    sender.send(fleet, question.from, records);
  }

  /** NaN if the number of waiting messages says nothing about the workers. */
  private double backlogOf(String queue, QueueLoad load) {
    if (load.workers != QueueLoad.Workers.NONE) {
      return load.workers == QueueLoad.Workers.TAKE_ANY ? (double) load.waiting : Double.NaN;
    }
    // If the brokers further on have no backlog, what still waits here is stuck, as when it has no
    // hops left. Counting that would stop new messages for good.
    long behind = queues.backlogBehind(queue);
    return behind == 0 ? 0 : (double) (behind + load.waiting);
  }

  private void publishPeers() {
    Set<String> answering = new HashSet<>();
    peers.values().stream().filter(peer -> !peer.isSilent).forEach(peer -> answering.add(peer.id));
    queues.know(answering);
  }
}
