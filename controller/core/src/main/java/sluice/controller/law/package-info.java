/**
 * The control laws: the arithmetic that turns measurements into a new rate, weight, number of
 * handlers or subscriber cap. Each law is immutable, has no clock or thread, and returns its next
 * state from {@code after}. {@link WeightLaw} is a short one to start with.
 */
package sluice.controller.law;
