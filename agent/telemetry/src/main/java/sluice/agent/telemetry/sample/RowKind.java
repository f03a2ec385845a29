package sluice.agent.telemetry.sample;

import java.util.Locale;

/**
 * The types of record in a report, each with its keys. Those that appear in logs are a stored
 * format.
 */
public enum RowKind {
  /** Opens a log: {@code version}. */
  LOG,
  /** Opens a sample: {@code start} and {@code end} in epoch milliseconds, and {@code every}. */
  INTERVAL,
  /** {@code name pid}. */
  JVM,
  /** {@code working file summary mode loaded rejected faults last-error release build}. */
  STATUS,
  /** {@code side name}. */
  PROVIDER,
  /** {@code fatal text}. */
  PROBLEM,
  /** Traffic that Sluice does not sort or pace, since that is not safe: {@code text}. */
  EXEMPTION,
  /** A setting of the file that does nothing in this JVM: {@code text}. */
  NOTICE,
  /** A pause or an override that is in force: {@code type name text until}. */
  OVERRIDE,
  /** A policy of the file: {@code name mode place}. */
  DECLARED,
  /** A link, or in brackets a capacity: {@code name rate found}. */
  PIPE,
  /** {@code name holds}. */
  CONDITION,
  /** {@code side name waiting jitter}, and counts. */
  POLICY,
  /** One importance on one link or capacity: {@code side name importance}, and counts. */
  CLASS,
  /** {@code side name type}, and counts. */
  DESTINATION,
  /** {@code side name user session remote}, and counts. */
  CLIENT,
  /** Who waits: {@code side name session role destination link policies messages waited reason}. */
  HOLD,
  /**
   * One of the largest sub-queues: {@code name destination importance messages waited share
   * reason}.
   */
  KEY,
  /** A queue whose scheduler holds messages back, by the oldest: {@code name waited reason}. */
  QUEUE,
  /** Something that happened: {@code number at type text}. */
  MARK,
  /**
   * An entry of {@code subscribers}: {@code name cap max subscribers turned-away would-turn-away
   * forecast scale-out}.
   */
  CAP,
  /** A policy's target: {@code name p99 boost out-of-reach}. */
  TARGET,
  /** The listener calls that may run at once: {@code calls found}. */
  HANDLERS,
  /** What a control loop did: {@code number at type name value text inputs}. */
  DECISION,
  /**
   * This agent's fleet, and the control messages that it has ignored: {@code node name alarms
   * malformed foreign stale}.
   */
  FLEET,
  /**
   * A broker of the fleet, as {@code node} knows it: {@code name heard hops load battery clients
   * bridges}.
   */
  BROKER,
  /**
   * A client, bridge or spare connector, in milliseconds: {@code node name type peer state
   * round-trip one-way variation expected limit rate missed alarm cause}.
   */
  CONNECTION,
  /** {@code node name type state goal measure before after text}. */
  PLAN,
  /** An agent's share of a budget: {@code node name rate used leased}. */
  SLICE,
  /**
   * A broker's share of a limit with {@code scope: fleet}, for its busiest key: {@code node name
   * type total share used keys leased}.
   */
  LIMIT,
  /**
   * An agent, as it or another member of its fleet knows it: {@code name release policy problem}.
   * The policy is a checksum of its files. Release 0.1.0 tells only its name.
   */
  MEMBER,
  /** Only in the answer to {@code doctor}: {@code millis messages broker incomplete}. */
  DIAGNOSIS,
  /** One text of one of its findings: {@code number name before after type text}. */
  FINDING;

  final String key = name().toLowerCase(Locale.ROOT);

  /** Whether each of its rows tells of one moment. */
  public boolean isEvent() {
    return this == MARK || this == DECISION;
  }

  /** Whether clients choose how many of its rows there are. */
  public boolean isUnbounded() {
    return this == DESTINATION || this == CONNECTION || this == PLAN;
  }

  /** Whether its rows have counts, which only grow. */
  boolean counts() {
    return this == POLICY || this == CLASS || this == DESTINATION || this == CLIENT;
  }
}
