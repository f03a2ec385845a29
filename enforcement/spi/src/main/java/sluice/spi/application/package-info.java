/**
 * Applies policies inside an application, where the application's own threads wait. Start with
 * {@link ApplicationRuntime}. Each thread has a {@link SendGate} for what it sends and a {@link
 * HandlerGate} for what it receives.
 */
package sluice.spi.application;
