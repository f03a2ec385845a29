/**
 * Bounds the heap that Sluice uses for all that grows with traffic. Start with {@link
 * MemoryBudget}.
 */
package sluice.enforcement.memory;
