package sluice.it.application.support;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.activemq.ActiveMQAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import sluice.testbed.Threads;

/**
 * A Spring Boot worker that knows nothing of Sluice. Each result tells how many calls were running.
 */
@Configuration
@ImportAutoConfiguration({ActiveMQAutoConfiguration.class, JmsAutoConfiguration.class})
public class BootApplication {
  private final JmsTemplate template;
  private final Crowd crowd = new Crowd();

  public BootApplication(JmsTemplate template) {
    this.template = template;
  }

  public static void main(String[] arguments) {
    SpringApplication.run(BootApplication.class, arguments);
    System.out.println("host: ready");
  }

  @JmsListener(destination = "jobs", concurrency = "5-5")
  public void work(byte[] job) {
    crowd.visit(
        () -> {
          Threads.sleepUntil(System.nanoTime() + 1_000_000);
          template.convertAndSend("results", String.valueOf(crowd.present()));
        });
  }
}
