/** Shows the agent's figures as read-only JMX beans. Start with {@link BeanRegistry}. */
package sluice.agent.telemetry.jmx;
