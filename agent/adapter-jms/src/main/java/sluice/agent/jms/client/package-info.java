/** Reads what JMS does not tell from the objects of known client libraries. */
package sluice.agent.jms.client;
