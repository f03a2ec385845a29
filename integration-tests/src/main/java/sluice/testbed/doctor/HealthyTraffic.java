package sluice.testbed.doctor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.testbed.doctor.Workload.bytes;
import static sluice.testbed.doctor.Workload.text;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** Traffic that has no trouble, though each kind looks a little like one. They can run together. */
public enum HealthyTraffic {
  /** Three workers share jobs of two kinds, and keep up. */
  BUSY_WORKERS {
    @Override
    public void stage(Workload load) throws JMSException {
      for (int worker = 0; worker < 3; worker++) {
        load.work(load.session("busy-" + worker), "queue://mail", 20);
      }
      load.feed(load.session("newsletter"), "queue://mail", 70, false, text("#", "kind", "news"));
      load.feed(load.session("login"), "queue://mail", 2, false, text("#", "kind", "reset"));
    }
  },

  /** One consumer commits every 25 messages, beside one that acknowledges each. */
  BATCHED_COMMITS {
    @Override
    public void stage(Workload load) throws JMSException {
      Session session =
          load.clients
              .connect(load.broker.nativeUrl(), "batcher")
              .createSession(true, Session.SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(session.createQueue("audit"));
      Threads.start(
          "batcher",
          () -> {
            for (int taken = 1; consumer.receive() != null; taken++) {
              if (taken % 25 == 0) {
                session.commit();
              }
            }
          });
      load.work(load.session("single"), "queue://audit", 0);
      load.feed(load.session("large-tenant"), "queue://audit", 18, false, text("#", "tenant", "a"));
      load.feed(load.session("small-tenant"), "queue://audit", 1, false, text("#", "tenant", "b"));
    }
  },

  /** A topic with five subscribers, of which two acknowledge only now and then. */
  LAZY_SUBSCRIBERS {
    @Override
    public void stage(Workload load) throws JMSException {
      for (int screen = 0; screen < 5; screen++) {
        load.work(
            load.clients
                .connect(load.broker.nativeUrl(), "screen-" + screen)
                .createSession(
                    false, screen < 2 ? Session.DUPS_OK_ACKNOWLEDGE : Session.AUTO_ACKNOWLEDGE),
            "topic://news",
            0);
      }
      load.feed(load.session("agency"), "topic://news", 50, false, bytes(5000));
    }
  },

  /** Clients that connect for one request and its reply. */
  SHORT_CONNECTIONS {
    @Override
    public void stage(Workload load) {
      Threads.start(
          "visitors",
          () -> {
            for (int visitor = 0; load.isOpen(); visitor++) {
              Clients.visit(load.broker.nativeUrl(), "visitor-" + visitor);
              MILLISECONDS.sleep(200);
            }
          });
    }
  },

  /**
   * A batch of one kind drains at full speed, with nothing behind it. Its page numbers count up.
   */
  DRAINING_BATCH {
    @Override
    public void stage(Workload load) throws JMSException {
      load.work(load.session("exporter-1"), "queue://exports", 30);
      load.work(load.session("exporter-2"), "queue://exports", 30);
      load.fill(
          load.session("nightly"),
          "queue://exports",
          2000,
          (session, number) -> text("{\"row\": #}", "page", "" + number / 200).of(session, number));
    }
  };

  /** Starts the traffic. */
  public abstract void stage(Workload load) throws JMSException;
}
