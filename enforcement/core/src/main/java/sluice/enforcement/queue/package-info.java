/**
 * The two queue data structures that the scheduler uses. {@link BinnedQueue} passes requests
 * between threads in order of importance, and {@link FairQueue} serves clients fairly.
 */
package sluice.enforcement.queue;
