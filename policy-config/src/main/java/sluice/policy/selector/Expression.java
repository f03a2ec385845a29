package sluice.policy.selector;

import org.jspecify.annotations.Nullable;

/** A part of a selector. Null is SQL's NULL, and as a truth value "unknown". */
interface Expression {
  @Nullable Object valueIn(Fields message);
}
