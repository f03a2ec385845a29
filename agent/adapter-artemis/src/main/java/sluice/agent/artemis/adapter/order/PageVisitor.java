package sluice.agent.artemis.adapter.order;

import org.apache.activemq.artemis.core.paging.cursor.PagedReference;

/** Receives the unread messages of a page file, one at a time. */
interface PageVisitor {
  boolean wantsMore();

  /** True to take the message, which the broker's reader will then pass by. */
  boolean takes(PagedReference reference);
}
