package sluice.spi.shape;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/** Finds what a policy removes from one client's messages. Any thread may ask. */
public interface RemovalRules {
  /** Null if nothing is to be removed from the message. */
  @Nullable ShapingRule ruleFor(Address address, MessageView message);
}
