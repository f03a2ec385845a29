package sluice.policy.parser;

import java.util.EnumSet;
import sluice.policy.match.When;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.DropAction;
import sluice.policy.model.Policy;
import sluice.policy.model.ReplaceRule;
import sluice.policy.text.Spelling;
import sluice.spi.message.Operation;

/** Reads the keys of a policy that drop messages. */
final class DropReader {
  private static final double LONGEST_DELAY_SECONDS = 365 * 86_400.0;
  private static final String OFF = SettingReader.OFF + "|0";

  private DropReader() {}

  static void read(YamlSection section, When when, Policy.Draft policy) {
    if (!when.isForSubscribers()) {
      section.refuseEach("max-backlog replace on-drop", SettingReader.FOR_SUBSCRIBERS);
    }
    if (when.operations().equals(EnumSet.of(Operation.QUERY))) {
      section.refuse("max-delay", "browsing drops nothing; remove 'operation'");
    }
    policy.maxDelayNanos = section.parse("max-delay", DropReader::delayNanos);
    policy.maxBacklog = section.parse("max-backlog", DropReader::backlog);
    policy.replace = section.read("replace", DropReader::replaceRule);
    policy.onDrop =
        section.read("on-drop", value -> value.constant(DropAction.class, "expire", "discard"));
    if (!when.namesItsDestinations()) {
      refuseIf(policy.maxDelayNanos != null && policy.maxDelayNanos > 0, section, "max-delay");
      refuseIf(policy.maxBacklog != null && policy.maxBacklog.amount > 0, section, "max-backlog");
      refuseIf(policy.replace != null && policy.replace.isOn, section, "replace");
    }
  }

  private static void refuseIf(boolean drops, YamlSection section, String key) {
    if (drops) {
      section.refuseEach(
          key,
          "drops messages, so its policy needs a destination, queue or topic that starts with a literal");
    }
  }

  private static long delayNanos(String text) {
    double seconds = text.matches(OFF) ? 0 : UnitParser.seconds(text);
    if (seconds > LONGEST_DELAY_SECONDS || (seconds > 0 && seconds < 0.001)) {
      throw new IllegalArgumentException("a delay is from 1 ms to a year, or 0 for no limit");
    }
    return Math.round(seconds * 1e9);
  }

  private static BacklogSize backlog(String text) {
    if (text.matches(OFF)) {
      return BacklogSize.UNLIMITED;
    }
    if (UnitParser.isSize(text)) {
      return new BacklogSize(UnitParser.bytes(text), true);
    }
    String number = text.replaceFirst("(?i) *(messages?|msgs?)$", "").replace("_", "");
    if (!number.matches("\\+?\\d+(\\.0*)?")) {
      throw new IllegalArgumentException(
          "write a number of messages, as in 1000, or a size, as in 10 MB");
    }
    return new BacklogSize(UnitParser.wholeNumber(number, 0, Integer.MAX_VALUE), false);
  }

  private static ReplaceRule replaceRule(YamlValue value) {
    if (value.isMapping()) {
      YamlSection section = new YamlSection(value, "by quiet");
      return ReplaceRule.by(
          section.require("by").text(),
          section.readOr(0L, "quiet", quiet -> quiet.nanos("200 ms", "24 h")));
    }
    if (value.text().matches(OFF)) {
      return ReplaceRule.OFF;
    }
    if (!Spelling.fold(value.text()).equals("perpublisher")) {
      throw value.error(
          "write 'replace: per-publisher', or name a property, as in 'replace: {by: vehicle}'");
    }
    return ReplaceRule.PER_PUBLISHER;
  }
}
