/**
 * Makes an application's threads wait until the policy lets them send or handle a message. It uses
 * no JMS type. Start with {@link SendGate} for sends and {@link HandlerGate} for received messages;
 * {@link Outbox} makes sends in the background.
 */
package sluice.agent.jms.gate;
