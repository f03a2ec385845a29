/**
 * Makes the shaped copies that Artemis sends in place of stored messages. Start with {@link
 * MessageShaper}. {@link UnshapedMessageFilter} removes content even from messages that no gate has
 * shaped.
 */
package sluice.agent.artemis.adapter.shape;
