package sluice.agent.instrument;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The release of a broker, such as 2.19.1. One that is not known counts as newer than all. */
public final class BrokerRelease {
  private static final Pattern NUMBERS =
      Pattern.compile("(?<![\\w.])(\\d{1,5})\\.(\\d{1,5})(?:\\.(\\d{1,5}))?");
  private static final long BASE = 100_000;

  private final long ordinal;

  private BrokerRelease(long ordinal) {
    this.ordinal = ordinal;
  }

  /** The release of the broker in that class loader. */
  public static BrokerRelease of(BrokerInstrumentation provider, ClassLoader host) {
    return in(provider.describe(host));
  }

  /** The first release that the text names. A vendor's suffix is ignored. */
  static BrokerRelease in(String text) {
    Matcher numbers = NUMBERS.matcher(text);
    if (!numbers.find()) {
      return new BrokerRelease(Long.MAX_VALUE);
    }
    long ordinal = 0;
    for (int part = 1; part <= numbers.groupCount(); part++) {
      String digits = numbers.group(part);
      ordinal = ordinal * BASE + (digits == null ? 0 : Long.parseLong(digits));
    }
    return new BrokerRelease(ordinal);
  }

  public boolean isBefore(String release) {
    return ordinal < in(release).ordinal;
  }

  /** Whether it is {@code since} or later, and earlier than {@code before}. Either may be empty. */
  public boolean isWithin(String since, String before) {
    return (since.isEmpty() || !isBefore(since)) && (before.isEmpty() || isBefore(before));
  }
}
