/**
 * Rewrites the bytecode of JMS providers and their wrappers so that their calls reach Sluice. It
 * recognizes methods by signature, and loads no class to do so. Start with {@link JmsWeaver};
 * {@link JmsMethod} lists the hooked methods.
 */
package sluice.agent.jms.instrument;
