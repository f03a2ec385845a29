package sluice.agent.reflect;

import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.message.BodyField;

/**
 * Remembers what was read from a broker's message for as long as that is in memory, so that its
 * body is parsed once. Without room in the memory budget, it is parsed each time.
 */
public final class BodyFieldCache {
  /** Roughly the heap that one value takes, without its characters. */
  private static final int VALUE_BYTES = 192;

  private final MemoryLease lease;
  private final SideTable<Object, Value> values;

  public BodyFieldCache(MemoryLease lease) {
    this.lease = lease;
    values = new SideTable<>(gone -> lease.give(gone.leasedBytes));
  }

  public @Nullable Object valueOf(BodyField field, Object message, BodyField.Source body) {
    Value known = values.get(message);
    for (Value each = known; each != null; each = each.earlier) {
      if (each.field.equals(field)) {
        return each.value;
      }
    }
    Object value = field.read(body);
    long bytes = VALUE_BYTES + (value instanceof String ? 2L * ((String) value).length() : 0);
    Value added = new Value(field, value, known, bytes);
    if (!lease.take(bytes)) {
      values.removeCollected();
    } else if (values.put(message, known, added) != added) {
      lease.give(bytes);
    }
    return value;
  }

  /** The values of one message, as a linked list. */
  private static final class Value {
    final BodyField field;
    final @Nullable Object value;
    final @Nullable Value earlier;

    /** For the whole list. */
    final long leasedBytes;

    Value(BodyField field, @Nullable Object value, @Nullable Value earlier, long bytes) {
      this.field = field;
      this.value = value;
      this.earlier = earlier;
      this.leasedBytes = bytes + (earlier == null ? 0 : earlier.leasedBytes);
    }
  }
}
