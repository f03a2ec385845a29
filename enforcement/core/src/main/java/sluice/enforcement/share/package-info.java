/**
 * This JVM's side of what a fleet divides among its members. A {@link
 * sluice.enforcement.share.BudgetShare} enforces the share of a rate or of an in-flight limit, and
 * {@link sluice.enforcement.share.RemoteQueues} says how many messages the workers at other brokers
 * have room for. The fleet's controller sets both.
 */
package sluice.enforcement.share;
