package sluice.it.differential;

import jakarta.jms.ConnectionFactory;
import java.util.function.UnaryOperator;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.RedeliveryPolicy;
import org.apache.activemq.artemis.api.jms.ActiveMQJMSConstants;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;

/** A JMS client library. None of them gives up on a message, or pauses before a redelivery. */
public enum Wire {
  OPENWIRE(ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE) {
    @Override
    ConnectionFactory factory(UnaryOperator<String> urls, int prefetch) {
      ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(urls.apply("tcp"));
      factory.getPrefetchPolicy().setAll(prefetch);
      factory
          .getRedeliveryPolicy()
          .setMaximumRedeliveries(RedeliveryPolicy.NO_MAXIMUM_REDELIVERIES);
      factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
      factory.getRedeliveryPolicy().setRedeliveryDelay(0);
      factory.setWatchTopicAdvisories(false);
      // Its filter for duplicates would hide them.
      factory.setCheckForDuplicates(false);
      return factory;
    }
  },
  CORE(ActiveMQJMSConstants.INDIVIDUAL_ACKNOWLEDGE) {
    @Override
    ConnectionFactory factory(UnaryOperator<String> urls, int prefetch) {
      ActiveMQJMSConnectionFactory factory = new ActiveMQJMSConnectionFactory(urls.apply("tcp"));
      factory.setConsumerWindowSize(prefetch * 1024);
      factory.setMinLargeMessageSize(20_000);
      // Or a recover can take an acknowledgement's answer for its own, and keep a stale message.
      factory.setBlockOnAcknowledge(true);
      return factory;
    }
  },
  AMQP(101) {
    @Override
    ConnectionFactory factory(UnaryOperator<String> urls, int prefetch) {
      // Without timeouts of its own, since a run notices a stall.
      String patient = "?jms.connectTimeout=-1&amqp.drainTimeout=-1";
      return new JmsConnectionFactory(
          urls.apply("amqp") + patient + "&jms.prefetchPolicy.all=" + prefetch);
    }
  };

  /** The library's own session mode in which each message is acknowledged by itself. */
  final int individualMode;

  Wire(int individualMode) {
    this.individualMode = individualMode;
  }

  abstract ConnectionFactory factory(UnaryOperator<String> urls, int prefetch);
}
