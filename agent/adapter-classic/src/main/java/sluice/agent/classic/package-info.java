/**
 * The lists of places where Sluice hooks ActiveMQ Classic. Start with {@link
 * ClassicInstrumentation}. These classes use none of the broker's types; the code that the hooks
 * call is in the {@code adapter} subpackage.
 */
package sluice.agent.classic;
