/**
 * Parses and evaluates JMS message selectors, without depending on a JMS provider. Start with
 * {@link Selector}.
 */
package sluice.policy.selector;
