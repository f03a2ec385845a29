/**
 * Applies policies inside an application that uses any JMS provider. Start with {@link
 * JmsInterceptor}, which hooked code calls, and {@link JmsWeaving}, which installs the hooks.
 * {@link TopicClients} uses the host's JMS client to reach a fleet's control topic. Only the {@code
 * adapter} subpackage uses JMS types.
 */
package sluice.agent.jms;
