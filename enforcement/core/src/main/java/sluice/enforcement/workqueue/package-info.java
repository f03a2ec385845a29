/**
 * Chooses which of a queue's messages goes next, so that one that must wait does not hold up the
 * others. Start with {@link sluice.enforcement.workqueue.SubQueueScheduler}.
 */
package sluice.enforcement.workqueue;
