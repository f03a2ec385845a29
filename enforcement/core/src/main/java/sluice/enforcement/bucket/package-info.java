/** The lock-free {@link TokenBucket} behind every rate limit and guarantee. */
package sluice.enforcement.bucket;
