package sluice.agent.telemetry.diagnosis.trouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import sluice.spi.host.Printable;

/**
 * One trouble that a diagnosis has found: what is wrong, the evidence, the policy lines that cure
 * it, and the gain to expect. One without such lines is only a remark.
 */
public final class Finding {
  /** The kinds of text in a finding. */
  public enum Part {
    TITLE,
    EVIDENCE,
    /** An entry of the policy file's {@code fields}. */
    FIELD,
    /** An entry of its {@code links}. */
    LINK,
    /** A policy's name, and on the following lines its keys as YAML. */
    POLICY,
    /** The same for a policy that sets an importance, which is the operator's to decide. */
    CHOICE,
    GAIN,
    CAUTION
  }

  /** Names the kind of trouble, for scripts. */
  public final String trouble;

  private final Map<Part, List<String>> texts = new EnumMap<>(Part.class);
  private double beforeSeconds;
  private double afterSeconds;

  public Finding(String trouble) {
    this.trouble = trouble;
  }

  public Finding add(Part part, String text) {
    texts.computeIfAbsent(part, unused -> new ArrayList<>()).add(text);
    return this;
  }

  /** Sets the wait of the traffic that suffers: as it is, and as the cure should make it. */
  public Finding waits(double before, double after) {
    beforeSeconds = before;
    afterSeconds = after;
    return this;
  }

  public List<String> all(Part part) {
    return texts.getOrDefault(part, Collections.emptyList());
  }

  public String title() {
    return all(Part.TITLE).get(0);
  }

  public boolean hasCure() {
    return !all(Part.POLICY).isEmpty() || !all(Part.LINK).isEmpty();
  }

  /** 0 if its gain is not a shorter wait. */
  public double beforeSeconds() {
    return beforeSeconds;
  }

  public double afterSeconds() {
    return afterSeconds;
  }

  Finding title(String text) {
    return add(Part.TITLE, text);
  }

  Finding evidence(String text) {
    return add(Part.EVIDENCE, text);
  }

  Finding caution(String text) {
    return add(Part.CAUTION, text);
  }

  Finding policy(String name, String when, String... settings) {
    return add(Part.POLICY, policyText(name, when, settings));
  }

  Finding choice(String name, String when, String importance) {
    return add(Part.CHOICE, policyText(name, when, "importance: " + importance));
  }

  /** Says how much less some messages should wait. */
  Finding gain(String whose, double before, double after) {
    return waits(before, after)
        .add(
            Part.GAIN,
            whose
                + " should take about "
                + Words.time(after)
                + " in place of "
                + Words.time(before)
                + ".");
  }

  private static String policyText(String name, String when, String... settings) {
    return Printable.line(name) + "\nwhen: {" + when + "}\n" + String.join("\n", settings);
  }
}
