/**
 * Makes an application's threads wait until the policy lets them send or handle a message. Start
 * with {@link PolicySendGate} for sends and {@link PolicyHandlerGate} for received messages. {@link
 * Outbox} makes sends in the background, and {@link ApplicationGates} holds what all threads share.
 */
package sluice.enforcement.application;
