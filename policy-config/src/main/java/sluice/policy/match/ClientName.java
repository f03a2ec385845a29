package sluice.policy.match;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.NameSyntax;

/**
 * A destination as a client writes it, taken apart: perhaps a STOMP prefix, a name, and perhaps one
 * queue of that address after {@code ::}. Immutable.
 */
public final class ClientName {
  private static final String QUEUE_PREFIX = "/queue/";
  private static final String TOPIC_PREFIX = "/topic/";
  private static final String QUEUE_SEPARATOR = "::";

  /** The kind that a STOMP prefix gives; else {@code EITHER}. */
  final Address.Kind kind;

  final String name;
  final @Nullable String queue;

  public ClientName(String text) {
    kind = kindOf(text);
    String bare = kind == Address.Kind.EITHER ? text : withoutPrefix(text);
    int separator = bare.indexOf(QUEUE_SEPARATOR);
    boolean hasQueue = separator > 0 && separator + QUEUE_SEPARATOR.length() < bare.length();
    name = hasQueue ? bare.substring(0, separator) : bare;
    queue = hasQueue ? bare.substring(separator + QUEUE_SEPARATOR.length()) : null;
  }

  /** Whether the text can be anything else than the broker's own name. */
  static boolean mayBe(String text) {
    return text.indexOf('/') >= 0 || text.contains(QUEUE_SEPARATOR) || text.equals("+");
  }

  /** The kind that the text's STOMP prefix gives; {@code EITHER} if it has none. */
  static Address.Kind kindOf(String text) {
    return text.startsWith(QUEUE_PREFIX)
        ? Address.Kind.QUEUE
        : text.startsWith(TOPIC_PREFIX) ? Address.Kind.TOPIC : Address.Kind.EITHER;
  }

  /** For a text that has a STOMP prefix. */
  static String withoutPrefix(String text) {
    return text.substring(QUEUE_PREFIX.length());
  }

  /** Whether it may be an MQTT topic, as opposed to a name with slashes of its own. */
  public boolean mayBeMqtt(Address.Kind given) {
    return kind == Address.Kind.EITHER && given != Address.Kind.QUEUE && name.indexOf('/') >= 0;
  }

  /**
   * The address that a broker makes of it.
   *
   * @param given its kind, unless a STOMP prefix says otherwise
   * @param isMqtt whether its slashes separate MQTT levels
   */
  public Address toAddress(Address.Kind given, boolean isMqtt, NameSyntax syntax) {
    Address address =
        isMqtt
            ? Address.of(Address.Kind.TOPIC, syntax.ofMqtt(name))
            : Address.of(kind == Address.Kind.EITHER ? given : kind, name);
    return (queue == null || queue.equals(name) ? address : address.through(queue)).in(syntax);
  }
}
