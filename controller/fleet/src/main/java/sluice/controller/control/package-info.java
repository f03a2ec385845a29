/**
 * The messages that the agents of a fleet exchange: their text format, how they are stamped for
 * sending, and how repeated or late ones are filtered out. Start with {@link ControlMessage}.
 */
package sluice.controller.control;
