/**
 * The jar's entry points, and the only classes of Sluice that the host's class path can see. Start
 * with {@link Agent}. {@link ProviderWatch} loads the rest, in a class loader of its own, once a
 * broker or a user of JMS appears.
 */
package sluice.agent.bootstrap;
