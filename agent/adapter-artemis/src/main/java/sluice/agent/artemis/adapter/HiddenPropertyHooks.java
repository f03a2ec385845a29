package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.Set;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;

/** Hooks that hide the properties Sluice stores with a message from consumers. */
public final class HiddenPropertyHooks {
  private HiddenPropertyHooks() {}

  /**
   * Returns the property names without Sluice's own, which the conversions to OpenWire and STOMP
   * would pass on.
   */
  public static Set<SimpleString> propertyNames(Message message) {
    Set<SimpleString> names = message.getPropertyNames();
    try {
      return MessageOrigin.withoutCode(names);
    } catch (Throwable fault) {
      LOG.fault("hiding a stored code", fault);
      return names;
    }
  }
}
