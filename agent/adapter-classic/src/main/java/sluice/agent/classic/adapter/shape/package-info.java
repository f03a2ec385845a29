/**
 * Runs shapers on ActiveMQ Classic's messages, and builds the copies that are sent in their place.
 * Start with {@link MessageShaper}.
 */
package sluice.agent.classic.adapter.shape;
