package sluice.agent.classic.adapter.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.FilePendingMessageCursor;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.usage.MemoryUsage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BacklogOrderTest {
  @Test
  void memoryThatIsFreedDuringAnAddDoesNotPutTheNewMessageFirst(@TempDir Path data)
      throws Exception {
    BrokerService broker = new BrokerService();
    broker.setUseJmx(false);
    broker.setDataDirectoryFile(data.toFile());
    broker.start();
    try {
      MemoryUsage memory = broker.getSystemUsage().getMemoryUsage();
      long most = memory.getLimit() / 10 * 8;
      var cursor =
          new FilePendingMessageCursor(broker.getBroker(), "backlog", false) {
            boolean adding;

            @Override
            public synchronized boolean tryAddMessageLast(MessageReference node, long maxWait)
                throws Exception {
              adding = true;
              return super.tryAddMessageLast(node, maxWait);
            }

            /** A consumer acknowledges just after the first look. */
            @Override
            public boolean hasSpace() {
              boolean answer = super.hasSpace();
              if (adding && memory.getUsage() >= most) {
                memory.decreaseUsage(most);
              }
              adding = false;
              return answer;
            }
          };
      cursor.setSystemUsage(broker.getSystemUsage());
      for (int number = 0; number < 3; number++) {
        memory.increaseUsage(number == 2 ? most : 0);
        ActiveMQTextMessage message = new ActiveMQTextMessage();
        message.setMessageId(new MessageId("ID:producer:1:1", number));
        message.setRegionDestination(broker.getDestination(new ActiveMQQueue("jobs")));
        BacklogOrder.addLast(cursor, message, 0);
      }

      List<Long> order = new ArrayList<>();
      while (!cursor.isEmpty()) {
        cursor.reset();
        assertThat(cursor.hasNext()).isTrue();
        order.add(cursor.next().getMessageId().getProducerSequenceId());
        cursor.remove();
        cursor.release();
      }
      assertThat(order).containsExactly(0L, 1L, 2L);
      assertThat(cursor.getMemoryUsageHighWaterMark()).isEqualTo(70);
    } finally {
      broker.stop();
    }
  }
}
