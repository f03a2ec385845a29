/**
 * Lets an adapter reach into its host's objects. Start with {@link RequiredMembers}, for fields and
 * methods that are not public. A {@link SideTable} holds the adapter's own state for such an
 * object.
 */
package sluice.agent.reflect;
