package sluice.spi.shape;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Removes the content that a policy forbids from messages that no gate has shaped.
 *
 * <p>Shaping normally happens at a gate. But a gate lets a message through unshaped when the
 * message cannot wait, is browsed, or meets a fault in Sluice. So the last step of every send asks
 * here, which depends on no gate and no scheduler.
 */
public interface ContentRemoval {
  /** Whether any policy in force removes content. Takes no lock. */
  boolean isNeeded();

  /**
   * The rules for one client. A browser counts as a subscriber. A producer's messages are shaped
   * only in an application.
   */
  RemovalRules rulesFor(Client client, Operation operation);

  /**
   * A rule that removes content for any subscriber at that address, or null. For when a fault
   * leaves the subscriber unknown.
   */
  @Nullable ShapingRule anyRuleAt(Address address);

  /**
   * Shapes the message, and waits for the result. Null if the message holds nothing to remove.
   * After a fault, only its headers are left.
   */
  @Nullable ShapedVersion apply(ShapingRule rule, ShapeableMessage message);
}
