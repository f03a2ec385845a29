/**
 * Gates the messages of message-driven beans before an application server takes a thread, a bean or
 * a transaction for them. Each known resource adapter has a class here, which reaches it by
 * reflection and names no JMS type. Start with {@link sluice.agent.jms.container.ContainerCalls}.
 */
package sluice.agent.jms.container;
