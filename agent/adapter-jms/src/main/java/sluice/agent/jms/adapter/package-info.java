/**
 * Carries out an application's intercepted sends, receives, browses and closes through the JMS API.
 * It is compiled for {@code javax.jms}, renamed for {@code jakarta.jms} as it loads, and loaded
 * once for each copy of the API. Start with {@link JmsAdapter}.
 */
package sluice.agent.jms.adapter;
