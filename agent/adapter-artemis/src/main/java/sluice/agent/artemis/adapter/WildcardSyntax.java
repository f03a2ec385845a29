package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.core.config.WildcardConfiguration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.message.NameSyntax;

/** Reads how a broker spells its addresses from its {@code wildcard-addresses} setting. */
public final class WildcardSyntax {
  private static final NameSyntax.InnerDelimiter INNER_DELIMITER =
      escapesDelimiters() ? NameSyntax.InnerDelimiter.ESCAPED : NameSyntax.InnerDelimiter.KEPT;

  private static volatile NameSyntax latest = NameSyntax.STANDARD;

  private WildcardSyntax() {}

  public static NameSyntax of(ActiveMQServer server) {
    WildcardConfiguration own = server.getConfiguration().getWildcardConfiguration();
    NameSyntax syntax =
        new NameSyntax(own.getDelimiter(), own.getSingleWord(), own.getAnyWords(), INNER_DELIMITER);
    NameSyntax known = latest;
    if (syntax.equals(known)) {
      return known;
    }
    latest = syntax;
    return syntax;
  }

  /** The syntax that was read last, for where a fault has left the broker unknown. */
  public static NameSyntax latest() {
    return latest;
  }

  /** Newer releases put a backslash before a dot inside an MQTT level. */
  private static boolean escapesDelimiters() {
    WildcardConfiguration mqtt = new WildcardConfiguration();
    // By reflection, since its return type differs between releases.
    RequiredMembers.call(
        RequiredMembers.method(WildcardConfiguration.class, "setDelimiter"), mqtt, '/');
    return mqtt.convert("a.b", new WildcardConfiguration()).contains("\\");
  }
}
