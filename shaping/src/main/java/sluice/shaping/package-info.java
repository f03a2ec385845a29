/**
 * Turns message payloads into smaller ones, or removes content from them. It knows neither JMS nor
 * the policy file. Start with {@link ShaperChain}, which applies a policy's shapers in order.
 */
package sluice.shaping;
