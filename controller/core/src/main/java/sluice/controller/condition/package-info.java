/**
 * Switches policies on and off as the {@code conditions} of a policy file, such as high CPU use or
 * a time of day, begin and end. Start with {@link ConditionEvaluator}.
 */
package sluice.controller.condition;
