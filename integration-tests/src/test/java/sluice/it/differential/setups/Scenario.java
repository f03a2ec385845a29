package sluice.it.differential.setups;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.it.differential.Letter;
import sluice.it.differential.Treatment;
import sluice.it.differential.Wire;

/**
 * A small JMS program over one or two brokers, which are numbered from 0. Destinations are written
 * as {@code queue://name} or {@code topic://name}.
 *
 * @param before what an operator does first
 * @param afterSending what an operator does when all has been sent
 * @param midway what an operator does once the first consumer has got something
 * @param atEnd what an operator does last
 * @param emptied what must be empty at the end: each is a broker and a prefix of names
 */
record Scenario(
    SetUp setUp,
    long seed,
    Route route,
    Treatment treatment,
    Wire wire,
    List<AtBroker> before,
    List<Producer> producers,
    List<AtBroker> afterSending,
    List<AtBroker> midway,
    List<Target> targets,
    List<AtBroker> emptied,
    List<AtBroker> atEnd) {

  /** A command for a broker, or a name in it. */
  record AtBroker(int broker, String text) {}

  /** Commits after each {@code batch} messages; with 0 it has no transaction. */
  record Producer(int broker, String destination, int batch, List<Letter> letters) {
    @Override
    public String toString() {
      return "producer at %d to %s, batch %d: %s"
          .formatted(broker, destination, batch, letters.size() > 100 ? letters.size() : letters);
    }
  }

  /**
   * A queue or subscription, whose consumers together must get each of the due messages once.
   *
   * @param late whether its consumers start only when all has been sent
   * @param probed whether the producers wait until a trial message has reached it
   * @param ordered whether a stock broker keeps each producer's order on the way to it
   */
  record Target(
      String destination,
      @Nullable String selector,
      boolean durable,
      boolean late,
      boolean probed,
      boolean ordered,
      List<Consumer> consumers,
      Set<Integer> due) {
    boolean isTopic() {
      return destination.startsWith("topic:");
    }

    @Override
    public String toString() {
      return destination
          + (selector == null ? "" : " where " + selector)
          + (durable ? ", durable" : "")
          + (late ? ", late" : "")
          + ", %d due, %s".formatted(due.size(), consumers);
    }
  }

  /**
   * Acknowledges or commits after each {@code batch} messages, and whenever no more come.
   *
   * @param mode the session's acknowledgement mode
   * @param rejectsRed whether it rolls each red message back
   */
  record Consumer(
      int broker, int prefetch, int mode, int batch, boolean rejectsRed, Container container) {}

  /** How a consumer is driven. All but the first are Spring's. */
  enum Container {
    NONE,
    SIMPLE,
    DEFAULT,
    /** A default container that gives its thread back to a pool after every few messages. */
    POOLED,
    /** A default container that opens a session and a consumer for each message. */
    UNCACHED
  }

  Stream<Letter> letters() {
    return producers.stream().flatMap(producer -> producer.letters().stream());
  }

  @Override
  public String toString() {
    return Stream.of(before, producers, afterSending, midway, targets)
        .flatMap(List::stream)
        .map(part -> "\n  " + part)
        .collect(joining("", "%s seed %d: %s over %s".formatted(setUp, seed, route, wire), ""));
  }
}
