/**
 * The threads that Sluice runs inside its host. Start with {@link DaemonThreads}, which creates
 * them. {@link StepThread} repeats a step such as the scheduler's, {@link Watchdog} notices when
 * that hangs, and {@link WakePool} runs the provider's dispatch code.
 */
package sluice.enforcement.thread;
