package sluice.controller.control;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import sluice.policy.model.Fleet;

/** Sends this agent's notes. One thread makes all calls. */
public final class Post {
  public final String node;
  public final String run = UUID.randomUUID().toString().substring(0, 13);
  private final LongSupplier clock;
  private final long startNanos;
  private final Consumer<Note> wire;
  private long sent;

  /** Takes what carries a note, without blocking. */
  public Post(String node, LongSupplier clock, Consumer<Note> wire) {
    this.node = node;
    this.clock = clock;
    this.startNanos = clock.getAsLong();
    this.wire = wire;
  }

  public void send(Fleet fleet, String to, List<Fact> facts) {
    wire.accept(new Note(fleet.name, node, to, run, nowMillis(), ++sent, facts));
  }

  /** By the clock that its notes carry. */
  public long nowMillis() {
    return NANOSECONDS.toMillis(clock.getAsLong() - startNanos);
  }
}
