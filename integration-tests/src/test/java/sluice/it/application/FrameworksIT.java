package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.camel.CamelContext;
import org.apache.camel.ExchangePattern;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Crowd;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Threads;

/** Containers that poll. */
class FrameworksIT extends ApplicationTest {
  /** What Spring's container keeps from one poll to the next. */
  enum Kept {
    NONE,
    CONNECTION,
    SESSION,
    CONSUMER
  }

  @ParameterizedTest
  @EnumSource
  void springsContainerKeepsToALimitAndItsTemplateInherits(Kept kept) throws Exception {
    policy(
        """
        policies:
          - {when: {queue: $.in}, importance: 8, limit: {concurrent: 2}, lease: 1 h}
          - {when: {queue: $.out}, importance: inherit, set-jms-priority: true}
        """);
    JmsPoolConnectionFactory pooled = pool(Provider.CLASSIC);
    ((ActiveMQConnectionFactory) pooled.getConnectionFactory()).getPrefetchPolicy().setAll(1);
    Crowd crowd = new Crowd();
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(pooled);
    container.setDestinationName(prefix + ".in");
    container.setConcurrency("6-6");
    container.setCacheLevelName("CACHE_" + kept.name());
    container.setReceiveTimeout(100);
    container.setSessionTransacted(kept == Kept.NONE || kept == Kept.SESSION);
    container.setMessageListener(
        (MessageListener)
            message ->
                crowd.visit(
                    () -> {
                      new JmsTemplate(pooled).convertAndSend(prefix + ".out", "result");
                      Threads.sleepUntil(System.nanoTime() + 2_000_000);
                    }));
    container.afterPropertiesSet();
    container.start();
    closing((AutoCloseable) container::shutdown);

    fill(Provider.CLASSIC, "in", 100);

    assertThat(crowd.mostOf(100)).isLessThanOrEqualTo(2);
    Session session = session(Provider.CLASSIC);
    MessageConsumer results = session.createConsumer(queue(session, "out"));
    for (int i = 0; i < 100; i++) {
      assertThat(next(results).getJMSPriority()).isEqualTo(8);
    }
  }

  @ParameterizedTest
  @EnumSource
  @Tag(Matrix.SLOW)
  void camelKeepsToOneHandlerAndItsRequestReplyDoesNotDeadlock(Provider provider) throws Exception {
    policy("{capacity: {handlers: 1}, policies: [{lease: 1 h}]}");
    Crowd plain = new Crowd();
    Inbox replies = new Inbox();
    // Camel must stop before the pool: Qpid can hang if a session closes as its connection does.
    JmsPoolConnectionFactory pooled = pool(provider);
    CamelContext camel = closing(new DefaultCamelContext());
    camel.addComponent("jms", JmsComponent.jmsComponentAutoAcknowledge(pooled));
    camel.addRoutes(
        new RouteBuilder() {
          @Override
          public void configure() {
            String jms = "jms:" + prefix;
            String options = "?receiveTimeout=100&concurrentConsumers=3";
            from(jms + ".plain" + options).process(exchange -> plain.visit());
            from(jms + ".asking" + options)
                .to(ExchangePattern.InOut, jms + ".service?receiveTimeout=100")
                .process(exchange -> replies.add(exchange.getMessage().getBody(Integer.class)));
            from(jms + ".service" + options)
                .process(
                    exchange ->
                        exchange
                            .getMessage()
                            .setBody(
                                String.valueOf(
                                    numberOf(exchange.getMessage().getBody(byte[].class)))));
          }
        });
    camel.start();

    fill(provider, "plain", 100);
    assertThat(plain.mostOf(100)).isEqualTo(1);
    fill(provider, "asking", 30);
    assertThat(replies.awaitAtLeast(30)).containsExactlyInAnyOrderElementsOf(numbers(30));
  }

  private JmsPoolConnectionFactory pool(Provider provider) {
    JmsPoolConnectionFactory pooled = new JmsPoolConnectionFactory();
    pooled.setConnectionFactory(provider.factory());
    closing((AutoCloseable) pooled::stop);
    return pooled;
  }
}
