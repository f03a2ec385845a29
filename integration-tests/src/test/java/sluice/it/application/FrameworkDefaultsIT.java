package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.ConnectionFactory;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.activemq.ActiveMQAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.artemis.ArtemisAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Crowd;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;

/** Spring Boot and Camel as they come, and with a pool of connections. */
class FrameworkDefaultsIT extends ApplicationTest {
  private static final String LIMITS =
      """
      capacity: {handlers: 1}
      policies:
        - {when: {queue: $.jobs}, limit: {rate: 1/h, burst: 5}}
        - {when: {queue: $.alerts}, importance: critical}
        - {when: {operation: publish, queue: $.reports}, limit: {rate: 1/h, burst: 5}}
      """;

  enum SetUp {
    CLASSIC(Provider.CLASSIC, false),
    CLASSIC_POOLED(Provider.CLASSIC, true),
    ARTEMIS(Provider.ARTEMIS, false),
    ARTEMIS_POOLED(Provider.ARTEMIS, true);

    final Provider provider;
    final boolean isPooled;

    SetUp(Provider provider, boolean isPooled) {
      this.provider = provider;
      this.isPooled = isPooled;
    }
  }

  /** The application's code. */
  @ImportAutoConfiguration(JmsAutoConfiguration.class)
  static class Listeners {
    final Inbox jobs = new Inbox();
    final Inbox alerts = new Inbox();
    final Crowd crowd = new Crowd();

    @JmsListener(destination = "${prefix}.jobs")
    public void job(byte[] body) {
      crowd.visit(() -> jobs.add(numberOf(body)));
    }

    @JmsListener(destination = "${prefix}.alerts")
    public void alert(byte[] body) {
      crowd.visit(() -> alerts.add(numberOf(body)));
    }
  }

  @ImportAutoConfiguration(ActiveMQAutoConfiguration.class)
  static class OnClassic {}

  @ImportAutoConfiguration(ArtemisAutoConfiguration.class)
  static class OnArtemis {}

  @ParameterizedTest
  @EnumSource
  @Tag(Matrix.SLOW)
  void springBootsListenersAndTemplateKeepToThePolicy(SetUp setUp) throws Exception {
    policy(LIMITS);
    boolean isClassic = setUp.provider == Provider.CLASSIC;
    String broker = isClassic ? "spring.activemq" : "spring.artemis";
    ConfigurableApplicationContext boot =
        closing(
            new SpringApplicationBuilder(
                    Listeners.class, isClassic ? OnClassic.class : OnArtemis.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                    "prefix=" + prefix,
                    "spring.artemis.embedded.enabled=false",
                    broker
                        + ".broker-url="
                        + System.getProperty(isClassic ? "classic.url" : "artemis.url"),
                    broker + ".pool.enabled=" + setUp.isPooled)
                .run());
    assertThat(boot.getBean(ConnectionFactory.class) instanceof JmsPoolConnectionFactory)
        .isEqualTo(setUp.isPooled);

    keepsToThePolicy(
        boot.getBean(Listeners.class), boot.getBean(JmsTemplate.class)::convertAndSend);
  }

  @ParameterizedTest
  @EnumSource
  @Tag(Matrix.SLOW)
  void camelsRoutesAndTemplateKeepToThePolicy(SetUp setUp) throws Exception {
    policy(LIMITS);
    ConnectionFactory factory = setUp.provider.factory();
    if (setUp.isPooled) {
      JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();
      pool.setConnectionFactory(factory);
      closing((AutoCloseable) pool::stop);
      factory = pool;
    }
    Listeners listeners = new Listeners();
    CamelContext camel = closing(new DefaultCamelContext());
    camel.addComponent("jms", JmsComponent.jmsComponent(factory));
    camel.addRoutes(
        new RouteBuilder() {
          @Override
          public void configure() {
            from("jms:" + prefix + ".jobs")
                .process(each -> listeners.job(each.getMessage().getBody(byte[].class)));
            from("jms:" + prefix + ".alerts")
                .process(each -> listeners.alert(each.getMessage().getBody(byte[].class)));
          }
        });
    camel.start();
    var template = camel.createProducerTemplate();

    keepsToThePolicy(listeners, (queue, body) -> template.sendBody("jms:" + queue, body));
  }

  /** Each limit lets exactly its burst through, and no message that waits holds up an alert. */
  private void keepsToThePolicy(Listeners listeners, BiConsumer<String, Object> template)
      throws Exception {
    Inbox reported = new Inbox();
    FutureTask<?> reporting =
        inBackground(
            () -> {
              for (int number : numbers(10)) {
                template.accept(prefix + ".reports", Traffic.body(number, 100));
                reported.add(number);
              }
              return null;
            });
    numbers(20).forEach(number -> template.accept(prefix + ".jobs", Traffic.body(number, 100)));
    listeners.jobs.awaitAtLeast(5);
    reported.awaitAtLeast(5);
    awaitWaiting(2);

    numbers(10).forEach(number -> template.accept(prefix + ".alerts", Traffic.body(number, 100)));

    assertThat(listeners.alerts.awaitAtLeast(10)).isEqualTo(numbers(10));
    assertThat(listeners.jobs.numbers()).isEqualTo(numbers(5));
    assertThat(reported.numbers()).isEqualTo(numbers(5));
    policy("capacity: {handlers: 1}");
    reporting.get();
    assertThat(listeners.jobs.awaitAtLeast(20)).isEqualTo(numbers(20));
    assertThat(listeners.crowd.mostOf(30)).isEqualTo(1);
  }
}
