/**
 * The Java agent, which connects Sluice's enforcement to the brokers and JMS clients in a JVM.
 * Start with {@link Wiring}, which puts the parts together. {@link DynamicAttach} attaches to a
 * running JVM and detaches from it.
 */
package sluice.agent;
