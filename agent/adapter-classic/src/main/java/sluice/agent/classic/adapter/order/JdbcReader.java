package sluice.agent.classic.adapter.order;

import java.io.IOException;
import java.sql.SQLException;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.jdbc.JDBCAdapter;
import org.apache.activemq.store.jdbc.JDBCPersistenceAdapter;
import org.apache.activemq.store.jdbc.TransactionContext;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;

/**
 * Reads one destination's copy of a message from the JDBC store. The store's own look-up goes by
 * the message id alone, which the copies in several queues share. It is loaded only in a broker
 * that has that store.
 */
final class JdbcReader implements StoreCapabilities.Reader {
  private final JDBCPersistenceAdapter store;

  JdbcReader(PersistenceAdapter store) {
    this.store = (JDBCPersistenceAdapter) store;
  }

  @Override
  public @Nullable Message read(Destination destination, MessageId id) throws IOException {
    TransactionContext connection = store.getTransactionContext();
    try {
      JDBCAdapter rows = store.getAdapter();
      long row = rows.getStoreSequenceId(connection, destination.getActiveMQDestination(), id)[0];
      byte[] bytes = row == 0 ? null : rows.doGetMessageById(connection, row);
      if (bytes == null) {
        return null;
      }
      Message message = (Message) store.getWireFormat().unmarshal(new ByteSequence(bytes));
      // As the broker's own cursor does; an acknowledgement finds the row by these.
      message.getMessageId().setBrokerSequenceId(id.getBrokerSequenceId());
      message.getMessageId().setFutureOrSequenceLong(row);
      message.getMessageId().setEntryLocator(row);
      return message;
    } catch (SQLException e) {
      throw new IOException(e);
    } finally {
      connection.close();
    }
  }
}
