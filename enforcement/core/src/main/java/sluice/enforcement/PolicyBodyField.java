package sluice.enforcement;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.policy.model.FieldPath;
import sluice.shaping.text.FieldFinder;
import sluice.spi.host.Printable;
import sluice.spi.message.BodyField;

/** Reads one entry of the policy's {@code fields} from bodies, and counts those that lack it. */
final class PolicyBodyField implements BodyField {
  private final String name;
  private final FieldPath path;
  private final String definition;
  private final Enforcer enforcer;

  PolicyBodyField(String name, FieldPath path, Enforcer enforcer) {
    this.name = name;
    this.path = path;
    this.definition = path.toString();
    this.enforcer = enforcer;
  }

  @Override
  public @Nullable Object read(Source source) {
    Object value = null;
    try {
      Body body = source.open();
      if (body != null) {
        try (InputStream bytes = new FirstBytes(body.bytes)) {
          value =
              path.isXml
                  ? FieldFinder.inXml(bytes, body.charset, path.steps)
                  : FieldFinder.inJson(bytes, body.charset, path.steps);
        }
      }
    } catch (Exception unreadable) {
      // It has no value. The reason is not logged, since it would quote the body.
    }
    if (value == null) {
      enforcer
          .metrics
          .policyMetrics(
              source.isInBroker() ? JvmRole.BROKER : JvmRole.APPLICATION, PolicyMetrics.FIELDS)
          .add(CounterKind.FIELD_MISSING, 1);
      enforcer.faults.once(
          "field " + name,
          "a message has no value for field "
              + Printable.quoted(name)
              + ": its body lacks it, or does not parse -- further ones are only counted");
    }
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PolicyBodyField
        && definition.equals(((PolicyBodyField) other).definition);
  }

  @Override
  public int hashCode() {
    return definition.hashCode();
  }

  /** Ends a stream after {@link BodyField#MOST_BYTES}, however far it would inflate. */
  private static final class FirstBytes extends FilterInputStream {
    private int left = MOST_BYTES;

    FirstBytes(InputStream all) {
      super(all);
    }

    @Override
    public int read() throws IOException {
      return left-- > 0 ? in.read() : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      int count = left > 0 ? in.read(into, offset, Math.min(length, left)) : -1;
      left -= Math.max(0, count);
      return count;
    }
  }
}
