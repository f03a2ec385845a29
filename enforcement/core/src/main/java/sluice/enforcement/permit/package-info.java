/**
 * Limits how many listener calls of an application run at once, and shares the permits by
 * importance and client. Start with {@link HandlerScheduler}; a {@link HandlerCall} is one call's
 * request.
 */
package sluice.enforcement.permit;
