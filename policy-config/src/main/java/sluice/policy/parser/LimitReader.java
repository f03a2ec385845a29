package sluice.policy.parser;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Limit;
import sluice.policy.model.Rate;
import sluice.spi.message.Operation;

/** Reads a policy's {@code limit}. */
final class LimitReader {
  private static final double BURST_SECONDS = 0.020;
  private static final double LONGEST_WAIT_SECONDS = 86_400;

  private LimitReader() {}

  /** Reads the limit. {@code named} holds the operations that the policy names. */
  static Limit read(YamlValue value, Set<Operation> named) {
    if (!value.isMapping() && !value.isEmpty() && value.items().contains(value)) {
      throw value.error(
          "say what is limited, as in 'limit: {bandwidth: 100 KB/s}' or 'limit: {rate: 50/s}'");
    }
    YamlSection section =
        new YamlSection(value, "bandwidth rate in-flight concurrent per scope burst max-wait");
    Double bandwidth = section.parse("bandwidth", UnitParser::bytesPerSecond);
    Double messages = section.parse("rate", UnitParser::messagesPerSecond);
    int concurrent = section.readOr(0, "concurrent", SettingReader::calls);
    int inFlight = section.readOr(0, "in-flight", SettingReader::calls);
    long maxWait = section.parseOr(Limit.WAITS_FOR_EVER, "max-wait", LimitReader::waitNanos);
    if (bandwidth == null && messages == null) {
      if (concurrent == 0 && inFlight == 0 && maxWait == Limit.WAITS_FOR_EVER) {
        throw value.error("a limit needs 'bandwidth', 'rate', 'in-flight' or 'concurrent'");
      }
      section.refuse("burst", "a burst needs a 'bandwidth' or a 'rate'");
    }
    if (named.isEmpty() ? maxWait != Limit.WAITS_FOR_EVER : !named.contains(Operation.SUBSCRIBE)) {
      section.refuse(
          "concurrent",
          "'concurrent' counts listener calls, and this limit is for sends or browsers; give it a policy of its own");
      section.refuse(
          "in-flight",
          "'in-flight' counts deliveries, and this limit is for sends or browsers; give it a policy of its own");
    }
    if (!named.isEmpty() && named.stream().allMatch(Operation::isDispatch)) {
      section.refuseEach("max-wait", SettingReader.FOR_SENDS);
    }
    double burst =
        section.parseOr(BURST_SECONDS, "burst", text -> burstSeconds(text, bandwidth, messages));
    List<Rate> rates = new ArrayList<>();
    if (bandwidth != null) {
      rates.add(SettingReader.rate(Rate.Unit.BYTES, bandwidth, burst));
    }
    if (messages != null) {
      rates.add(SettingReader.rate(Rate.Unit.MESSAGES, messages, burst));
    }
    boolean isFleetWide =
        section.readOr(false, "scope", scope -> scope.word("broker", "fleet").equals("fleet"));
    if (isFleetWide) {
      section.refuse(
          "concurrent",
          "'concurrent' counts the listener calls of one application, so a fleet cannot share it; use 'in-flight'");
      if (rates.isEmpty() && inFlight == 0) {
        section.refuse("scope", "'scope: fleet' needs 'bandwidth', 'rate' or 'in-flight'");
      }
    }
    YamlValue per = section.get("per");
    if (per != null && per.isMapping()) {
      String property = new YamlSection(per, "property").require("property").text();
      return new Limit(
          rates, concurrent, inFlight, maxWait, Limit.Per.PROPERTY, property, isFleetWide);
    }
    Limit.Per sharedBy =
        per == null
            ? Limit.Per.POLICY
            : per.constant(Limit.Per.class, "policy", "client", "user", "destination");
    return new Limit(rates, concurrent, inFlight, maxWait, sharedBy, "", isFleetWide);
  }

  /** A limit of one rate, which is in messages or, with a unit of size, a bandwidth. */
  static Limit ofRate(String text) {
    Rate rate =
        text.matches("(?i)[^/]*b.*")
            ? SettingReader.rate(Rate.Unit.BYTES, UnitParser.bytesPerSecond(text), BURST_SECONDS)
            : SettingReader.rate(
                Rate.Unit.MESSAGES, UnitParser.messagesPerSecond(text), BURST_SECONDS);
    return new Limit(
        Collections.singletonList(rate), 0, 0, Limit.WAITS_FOR_EVER, Limit.Per.POLICY, "", false);
  }

  /** A burst is a time, a size (with a bandwidth) or a number of messages (with a rate). */
  private static double burstSeconds(
      String text, @Nullable Double bandwidth, @Nullable Double messages) {
    if (UnitParser.isSize(text)) {
      if (bandwidth == null) {
        throw new IllegalArgumentException(
            "a size needs a 'bandwidth'; write a time or a number of messages");
      }
      return UnitParser.bytes(text) / bandwidth;
    }
    if (!text.matches("\\d+")) {
      return UnitParser.seconds(text);
    }
    if (messages == null) {
      throw new IllegalArgumentException(
          "a number of messages needs a 'rate'; write a time or a size, as in 200 ms or 64 KB");
    }
    return (UnitParser.wholeNumber(text, 1, Integer.MAX_VALUE) - 1) / messages;
  }

  private static long waitNanos(String text) {
    double seconds = UnitParser.seconds(text);
    if (seconds > LONGEST_WAIT_SECONDS) {
      throw new IllegalArgumentException("at most 24 h; leave it out to wait for ever");
    }
    return Math.round(seconds * 1e9);
  }
}
