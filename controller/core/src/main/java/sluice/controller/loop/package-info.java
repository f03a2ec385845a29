/**
 * The feedback loops that adjust rates, scheduling weights, handlers and subscriber caps at run
 * time. Each reads measurements, applies a control law, and changes the setting without reloading
 * the policy. Start with {@link ControlLoopRunner}.
 */
package sluice.controller.loop;
