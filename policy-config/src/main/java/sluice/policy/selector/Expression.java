package sluice.policy.selector;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Fields;

/**
 * A compiled part of a JMS selector, which is evaluated against a message. Null is SQL's NULL, and
 * as a truth value "unknown".
 */
interface Expression {
  @Nullable Object valueIn(Fields message);
}
