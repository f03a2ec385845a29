package sluice.controller.control;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A message between the agents of a fleet: a heading, then one record on each line. It carries
 * state, never commands, so the next message makes up for a lost one. A reader skips the kinds and
 * keys that it does not know.
 */
public final class ControlMessage {
  public static final int LONGEST = 65_536;

  /** Addresses a message to every broker. */
  public static final String BROKERS = "*";

  private static final String HEADING = "sluice-fleet-1";

  public final String fleet;
  public final String from;
  public final String to;

  /** Differs each time that the sender starts. */
  public final String run;

  /** When it was sent, in milliseconds since the sender started, by the sender's own clock. */
  public final long atMillis;

  /** A sequence number, which grows with each message of a run. */
  public final long number;

  /** The content. The first record says what the message is about. */
  public final List<ControlRecord> records;

  public ControlMessage(
      String fleet,
      String from,
      String to,
      String run,
      long atMillis,
      long number,
      List<ControlRecord> records) {
    this.fleet = fleet;
    this.from = from;
    this.to = to;
    this.run = run;
    this.atMillis = atMillis;
    this.number = number;
    this.records = records;
  }

  /** Parses a control message, and throws IllegalArgumentException for any other text. */
  public static ControlMessage parse(String text) {
    if (text.length() > LONGEST || !text.startsWith(HEADING + " ")) {
      throw new IllegalArgumentException("it is no control message of this version");
    }
    List<ControlRecord> lines =
        Stream.of(text.split("\n", -1)).map(ControlRecord::parse).collect(Collectors.toList());
    if (lines.size() < 3 || !lines.get(lines.size() - 1).kind.equals("end")) {
      throw new IllegalArgumentException("it is cut short");
    }
    ControlRecord heading = lines.get(0);
    return new ControlMessage(
        heading.text("fleet"),
        heading.text("from"),
        heading.text("to"),
        heading.text("run"),
        (long) heading.number("at"),
        (long) heading.number("number"),
        lines.subList(1, lines.size() - 1));
  }

  public ControlRecord subject() {
    return records.get(0);
  }

  public List<ControlRecord> recordsOf(String kind) {
    return records.stream().filter(record -> record.kind.equals(kind)).collect(Collectors.toList());
  }

  /** The text to send. Records that would make it too long are left out. */
  @Override
  public String toString() {
    String end = "\nend";
    StringBuilder text =
        new StringBuilder(
            new ControlRecord(HEADING)
                .put("fleet", fleet)
                .put("from", from)
                .put("to", to)
                .put("run", run)
                .put("at", (double) atMillis)
                .put("number", (double) number)
                .toString());
    for (ControlRecord record : records) {
      String line = "\n" + record;
      if (text.length() + line.length() + end.length() <= LONGEST) {
        text.append(line);
      }
    }
    return text.append(end).toString();
  }
}
