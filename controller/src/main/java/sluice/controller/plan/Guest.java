package sluice.controller.plan;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.Monitor;

/** A client connection, as the planner sees it. */
public final class Guest {
  public final String name;

  /** Its entry of {@code links}, or empty. */
  final String link;

  final String transport;
  final Monitor health;
  final Habits habits;

  /** Why it cannot go to a broker, which may be its own; null if it can. */
  final Function<Node, @Nullable String> obstacle;

  public Guest(
      String name,
      String link,
      String transport,
      Monitor health,
      Habits habits,
      Function<Node, @Nullable String> obstacle) {
    this.name = name;
    this.link = link;
    this.transport = transport;
    this.health = health;
    this.habits = habits;
    this.obstacle = obstacle;
  }
}
