package sluice.policy.parser;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import sluice.policy.match.When;
import sluice.policy.model.BreakerRule;
import sluice.policy.model.FairShare;
import sluice.policy.model.Policy;
import sluice.policy.model.RetryRule;

/** Reads the keys of a policy that choose which of a queue's messages may go next. */
final class WorkQueueReader {
  private static final double LIGHTEST = 0.001;
  private static final double HEAVIEST = 1_000_000;
  private static final long USUAL_DELAY_NANOS = SECONDS.toNanos(1);
  private static final long USUAL_MAX_DELAY_NANOS = MINUTES.toNanos(5);

  private WorkQueueReader() {}

  static void read(YamlSection section, When when, Policy.Draft policy) {
    if (!when.isForSubscribers()) {
      section.refuse(
          "fair", "'fair' orders what subscribers get; remove 'operation' or make it subscribe");
      section.refuseEach("pause retry breaker", SettingReader.FOR_SUBSCRIBERS);
    }
    policy.fair = section.read("fair", WorkQueueReader::fair);
    policy.pause = section.read("pause", SettingReader::flag);
    policy.retry = section.read("retry", WorkQueueReader::retry);
    policy.breaker = section.read("breaker", WorkQueueReader::breaker);
    YamlValue guarantee = section.get("guarantee");
    if (guarantee != null && !guarantee.text().endsWith("%")) {
      policy.guarantee = SettingReader.guarantee(guarantee);
    } else if (guarantee != null) {
      if (!when.isForSubscribers()) {
        throw guarantee.error("a share of deliveries " + SettingReader.FOR_SUBSCRIBERS);
      }
      policy.guaranteedShare = guarantee.as(WorkQueueReader::share);
    }
    if (!when.ages().isEmpty()) {
      if (!when.isForSubscribers() || when.operations().size() > 1) {
        throw section.require("when").error("'older-than' " + SettingReader.FOR_SUBSCRIBERS);
      }
      section.refuseEach(
          "max-delay max-backlog replace on-drop shape",
          "cannot depend on 'older-than'; give it a policy of its own");
    }
  }

  private static FairShare fair(YamlValue value) {
    if (!value.isMapping() && !value.isEmpty()) {
      throw value.error("name the property, as in 'fair: {by: tenant}'");
    }
    YamlSection section = new YamlSection(value, "by weights cost");
    return new FairShare(
        section.require("by").text(),
        section.named("weights", WorkQueueReader::weight),
        section.readOr(
            FairShare.Cost.MESSAGES,
            "cost",
            cost -> cost.constant(FairShare.Cost.class, "messages", "bytes", "time")));
  }

  private static double weight(YamlValue value) {
    double weight = value.as(UnitParser::positiveNumber);
    if (weight < LIGHTEST || weight > HEAVIEST) {
      throw value.error("a weight is from 0.001 to 1,000,000");
    }
    return weight;
  }

  private static double share(String text) {
    double share = UnitParser.fraction(text);
    if (share == 0) {
      throw new IllegalArgumentException("write a percentage above 0%");
    }
    return share;
  }

  private static RetryRule retry(YamlValue value) {
    if (!value.isMapping()) {
      if (value.text().matches(SettingReader.OFF)) {
        return RetryRule.OFF;
      }
      throw value.error("say how long to wait, as in 'retry: {delay: 1 s}'");
    }
    YamlSection section = new YamlSection(value, "delay multiplier max-delay");
    long delay = section.readOr(USUAL_DELAY_NANOS, "delay", WorkQueueReader::nanos);
    long longest =
        section.readOr(Math.max(delay, USUAL_MAX_DELAY_NANOS), "max-delay", WorkQueueReader::nanos);
    double multiplier = section.parseOr(2.0, "multiplier", UnitParser::positiveNumber);
    if (multiplier < 1) {
      throw section.require("multiplier").error("a multiplier is at least 1");
    }
    if (longest < delay) {
      throw section.require("max-delay").error("'max-delay' is shorter than the first delay");
    }
    return new RetryRule(delay, multiplier, longest);
  }

  private static BreakerRule breaker(YamlValue value) {
    BreakerRule usual = BreakerRule.USUAL;
    if (!value.isMapping()) {
      return SettingReader.flag(value) ? usual : BreakerRule.OFF;
    }
    YamlSection section = new YamlSection(value, "failures over probe");
    return new BreakerRule(
        section.parseOr(usual.failures, "failures", WorkQueueReader::share),
        section.readOr(usual.overNanos, "over", WorkQueueReader::nanos),
        section.readOr(usual.probeNanos, "probe", WorkQueueReader::nanos));
  }

  private static long nanos(YamlValue value) {
    return value.nanos("1 ms", "24 h");
  }
}
