package sluice.agent.cli.view;

import java.util.List;
import java.util.stream.Collectors;
import sluice.agent.telemetry.run.Members;
import sluice.agent.telemetry.run.SampleJson;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.spi.host.Printable;

/** Formats the output of {@code status} for one JVM, as text or JSON. */
public final class StatusView {
  private final long pid;
  private final Sample sample;
  private final Row status;
  private final Members members;

  public StatusView(long pid, Sample sample) {
    this.pid = pid;
    this.sample = sample;
    this.members = new Members(sample);
    this.status = sample.one(RowKind.STATUS);
  }

  public static StatusView unreachable(long pid, String reason) {
    Sample nothing = new Sample(0, 0, 0);
    nothing.add(RowKind.PROBLEM).put("fatal", true).put("text", reason);
    return new StatusView(pid, nothing);
  }

  public boolean isWorking() {
    return status.is("working");
  }

  public boolean hasProblems() {
    return !sample.all(RowKind.PROBLEM).isEmpty();
  }

  public String text() {
    StringBuilder text = new StringBuilder(pid + (isWorking() ? ": working\n" : ": NOT working\n"));
    problems(true).forEach(problem -> add(text, "problem", problem));
    problems(false).forEach(problem -> add(text, "warning", problem));
    new AcknowledgementTimes(sample).lines().forEach(line -> add(text, "takes", line));
    for (Row override : sample.all(RowKind.OVERRIDE)) {
      add(
          text,
          override.text("type"),
          override.text("text") + " ends at " + NumberFormats.time(override.number("until")));
    }
    texts(RowKind.NOTICE).forEach(notice -> add(text, "no effect", notice));
    texts(RowKind.EXEMPTION).forEach(traffic -> add(text, "left alone", traffic));
    if (!status.text("release").isEmpty()) {
      add(text, "release", status.text("release") + " (build " + status.text("build") + ")");
    }
    sample.all(RowKind.PROVIDER).forEach(provider -> add(text, "hooked", provider.name()));
    if (status.number("loaded") > 0) {
      add(
          text,
          "policy",
          status.text("file")
              + " ("
              + status.text("summary")
              + "), loaded "
              + NumberFormats.time(status.number("loaded")));
    }
    if (status.number("faults") > 0) {
      add(text, "faults", status.text("faults"));
    }
    if (!status.text("last-error").isEmpty()) {
      add(text, "last error", status.text("last-error"));
    }
    for (Row member : members.rows()) {
      String remarks = members.remarks(member);
      add(
          text,
          "member",
          member.name()
              + ": "
              + (remarks.isEmpty() ? "working" : remarks)
              + (member.text("release").isEmpty()
                  ? ""
                  : " (release "
                      + member.text("release")
                      + ", policy file "
                      + member.text("policy")
                      + ")"));
    }
    for (Row limit : sample.all(RowKind.LIMIT)) {
      add(
          text,
          "fleet limit",
          Printable.quoted(limit.name())
              + ": this broker has "
              + limit.text("share")
              + " of its "
              + limit.text("type")
              + " of "
              + limit.text("total")
              + (limit.is("leased") ? "" : "; the first broker, which divides it, is not heard"));
    }
    for (Row queue : sample.all(RowKind.QUEUE)) {
      add(
          text,
          "holds",
          "in "
              + Printable.quoted(queue.name())
              + " a message has waited "
              + NumberFormats.duration(queue.number("waited"))
              + " for "
              + queue.text("reason"));
    }
    for (Row key : sample.all(RowKind.KEY)) {
      add(
          text,
          "busy key",
          Printable.quoted(key.name())
              + " in "
              + Printable.quoted(key.text("destination"))
              + ": "
              + key.number("messages")
              + " waiting since "
              + NumberFormats.duration(key.number("waited"))
              + ", "
              + Math.round(100 * key.decimal("share"))
              + "% of recent deliveries");
    }
    sample.unmatched().forEach(policy -> add(text, "never matched", PolicyColumns.label(policy)));
    return text.toString();
  }

  public JsonWriter json() {
    AcknowledgementTimes times = new AcknowledgementTimes(sample);
    return new JsonWriter()
        .put("pid", pid)
        .put("working", isWorking())
        .put("problems", problems(true))
        .put("warnings", problems(false))
        .putEach("times", times.policies, times::json)
        .put("leftAlone", texts(RowKind.EXEMPTION))
        .put("noEffect", texts(RowKind.NOTICE))
        .putEach("overrides", sample.all(RowKind.OVERRIDE), StatusView::override)
        .put("release", status.text("release").isEmpty() ? null : status.text("release"))
        .put("build", status.text("build").isEmpty() ? null : status.text("build"))
        .put("providers", sample.names(RowKind.PROVIDER))
        .put(
            "policy",
            status.number("loaded") == 0
                ? null
                : new JsonWriter()
                    .put("file", status.text("file"))
                    .put("mode", status.text("mode"))
                    .put("loaded", status.number("loaded")))
        .put("rejected", status.is("rejected"))
        .put("faults", status.number("faults"))
        .put("lastError", status.text("last-error").isEmpty() ? null : status.text("last-error"))
        .putEach("members", members.rows(), members::json)
        .putEach("holds", sample.all(RowKind.QUEUE), SampleJson::heldQueue)
        .putEach("keys", sample.all(RowKind.KEY), SampleJson::key)
        .putEach("neverMatched", sample.unmatched(), Row::name);
  }

  private List<String> problems(boolean fatal) {
    return sample.all(RowKind.PROBLEM).stream()
        .filter(row -> row.is("fatal") == fatal)
        .map(row -> row.text("text"))
        .collect(Collectors.toList());
  }

  private static JsonWriter override(Row row) {
    return new JsonWriter()
        .put("type", row.text("type"))
        .put("destination", row.name())
        .put("text", row.text("text"))
        .put("until", row.number("until"));
  }

  private List<String> texts(RowKind kind) {
    return sample.all(kind).stream().map(row -> row.text("text")).collect(Collectors.toList());
  }

  private static void add(StringBuilder text, String key, String value) {
    text.append(String.format("  %-14s %s\n", key + ":", Printable.line(value)));
  }
}
