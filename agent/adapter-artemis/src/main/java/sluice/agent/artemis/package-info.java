/**
 * Declares where Sluice hooks into the ActiveMQ Artemis broker. These classes refer to the broker's
 * only by name; the code that the hooks call is in {@code adapter} and its subpackages. Start with
 * {@link ArtemisInstrumentation}.
 */
package sluice.agent.artemis;
