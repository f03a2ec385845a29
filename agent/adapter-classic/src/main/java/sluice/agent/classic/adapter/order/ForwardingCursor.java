package sluice.agent.classic.adapter.order;

import org.apache.activemq.ActiveMQMessageAudit;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.cursors.AbstractPendingMessageCursor;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.usage.SystemUsage;

/**
 * A message cursor that delegates its settings and state to the broker's own cursor, and leaves the
 * messages to a subclass.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // The backlog has the state, and its lock.
abstract class ForwardingCursor extends AbstractPendingMessageCursor {
  final AbstractPendingMessageCursor backlog;

  ForwardingCursor(AbstractPendingMessageCursor backlog) {
    super(false);
    this.backlog = backlog;
  }

  @Override
  public void start() throws Exception {
    backlog.start();
  }

  @Override
  public boolean isStarted() {
    return backlog.isStarted();
  }

  @Override
  public void add(ConnectionContext context, Destination destination) throws Exception {
    backlog.add(context, destination);
  }

  @Override
  public boolean isRecoveryRequired() {
    return backlog.isRecoveryRequired();
  }

  @Override
  public boolean isTransient() {
    return backlog.isTransient();
  }

  @Override
  public boolean hasSpace() {
    return backlog.hasSpace();
  }

  @Override
  public boolean isFull() {
    return backlog.isFull();
  }

  @Override
  public int getMaxBatchSize() {
    return backlog.getMaxBatchSize();
  }

  @Override
  public SystemUsage getSystemUsage() {
    return backlog.getSystemUsage();
  }

  @Override
  public void setSystemUsage(SystemUsage usage) {
    backlog.setSystemUsage(usage);
  }

  @Override
  public int getMemoryUsageHighWaterMark() {
    return backlog.getMemoryUsageHighWaterMark();
  }

  @Override
  public void setMemoryUsageHighWaterMark(int percent) {
    backlog.setMemoryUsageHighWaterMark(percent);
  }

  @Override
  public int getMaxProducersToAudit() {
    return backlog.getMaxProducersToAudit();
  }

  @Override
  public void setMaxProducersToAudit(int producers) {
    backlog.setMaxProducersToAudit(producers);
  }

  @Override
  public int getMaxAuditDepth() {
    return backlog.getMaxAuditDepth();
  }

  @Override
  public void setMaxAuditDepth(int depth) {
    backlog.setMaxAuditDepth(depth);
  }

  @Override
  public boolean isEnableAudit() {
    return backlog.isEnableAudit();
  }

  @Override
  public void setEnableAudit(boolean enabled) {
    backlog.setEnableAudit(enabled);
  }

  @Override
  public ActiveMQMessageAudit getMessageAudit() {
    return backlog.getMessageAudit();
  }

  @Override
  public void setMessageAudit(ActiveMQMessageAudit audit) {
    backlog.setMessageAudit(audit);
  }

  @Override
  public void rollback(MessageId id) {
    backlog.rollback(id);
  }

  @Override
  public boolean isUseCache() {
    return backlog.isUseCache();
  }

  @Override
  public void setUseCache(boolean used) {
    backlog.setUseCache(used);
  }

  /**
   * Never lowers the batch size. A queue sets it to what it is about to page in, which may be one
   * urgent message.
   */
  @Override
  public void setMaxBatchSize(int size) {
    backlog.setMaxBatchSize(Math.max(size, backlog.getMaxBatchSize()));
  }
}
