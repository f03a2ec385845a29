/**
 * Shares a rate or an in-flight limit among several JVMs. Each member reports its demand to a
 * coordinator, which grants it a share for a limited time. A member without a grant falls back to
 * its safe share, a fixed part of the limit. Start with {@link BudgetParticipant}.
 */
package sluice.controller.budget;
