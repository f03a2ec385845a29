package sluice.testbed.doctor;

import static sluice.testbed.doctor.Workload.bytes;
import static sluice.testbed.doctor.Workload.text;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.util.Collections;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;
import sluice.testbed.doctor.Workload.Content;

/** A trouble that can be staged on a broker. */
public enum Trouble {
  /** Jobs are dealt in turn to one slow worker and two fast ones. */
  HOARDED_PREFETCH("hoarded-prefetch") {
    @Override
    public void stage(Workload load) throws JMSException {
      load.work(load.session("slow"), "queue://renders", 500);
      load.work(load.session("fast-1"), "queue://renders", 20);
      load.work(load.session("fast-2"), "queue://renders", 20);
      load.feed(load.session("source"), "queue://renders", 15, true, text("job #"));
    }
  },

  /** A request from a screen each second, behind a batch. A property tells them apart. */
  RARE_KIND("rare-behind-backlog") {
    @Override
    public void stage(Workload load) throws JMSException {
      behindBacklog(
          load,
          text("row #", "origin", "batch", "card", SECRET + "#"),
          text("row #", "origin", "screen", "card", SECRET + "#"));
    }
  },

  /** The same with a small tenant, which only the JSON body names. */
  SMALL_TENANT("rare-behind-backlog") {
    @Override
    public void stage(Workload load) throws JMSException {
      String order =
          "{\"order\": {\"id\": #, \"card\": \"" + SECRET + "#\", \"customer\": \"%s\"}}";
      behindBacklog(
          load, text(order.replace("%s", "acme")), text(order.replace("%s", "corner-shop")));
    }
  },

  /** Alerts share a link of 1 MB/s with 1.4 MB/s of images. */
  FULL_LINK("full-link") {
    @Override
    public void stage(Workload load) throws JMSException, IOException {
      Connection far =
          load.clients.connect(load.broker.nativeUrl(load.thinLink(1e6).port()), "branch");
      load.work(far.createSession(false, Session.AUTO_ACKNOWLEDGE), "topic://images", 0);
      load.work(far.createSession(false, Session.AUTO_ACKNOWLEDGE), "topic://alerts", 0);
      load.feed(load.session("camera"), "topic://images", 35, false, bytes(40_000));
      load.feed(load.session("sensor"), "topic://alerts", 5, true, bytes(200));
    }
  },

  /** One of six devices sends twice what the worker takes. */
  FLOODING_PRODUCER("flooding-producer") {
    @Override
    public void stage(Workload load) throws JMSException {
      load.work(load.session("worker"), "queue://readings", 20);
      for (int device = 0; device < 6; device++) {
        load.feed(
            load.session("device-" + device),
            "queue://readings",
            device == 0 ? 100 : 2,
            device > 0,
            text("reading #"));
      }
    }
  },

  /** One of three subscribers has stopped reading its socket. */
  FROZEN_SUBSCRIBER("frozen-subscriber") {
    @Override
    public void stage(Workload load) throws JMSException, IOException {
      ThinLink link = load.thinLink(Double.POSITIVE_INFINITY);
      load.work(
          load.clients.session(load.broker.nativeUrl(link.port()), "laptop"), "topic://prices", 0);
      link.freeze();
      load.work(load.session("desk-1"), "topic://prices", 0);
      load.work(load.session("desk-2"), "topic://prices", 0);
      load.feed(load.session("exchange"), "topic://prices", 100, false, bytes(PRICE_BYTES));
    }
  },

  /** A job that always fails comes every 3 s. The worker rolls back, and opens a new consumer. */
  REDELIVERY_LOOP("redelivery-loop") {
    @Override
    public void stage(Workload load) throws JMSException {
      Session session =
          load.clients
              .connect(load.broker.nativeUrl(), "worker")
              .createSession(true, Session.SESSION_TRANSACTED);
      Threads.start(
          "worker",
          () -> {
            while (load.isOpen()) {
              try (MessageConsumer consumer =
                  session.createConsumer(session.createQueue("billing"))) {
                workUntilOneFails(load, session, consumer);
              }
            }
          });
      load.feed(load.session("shop"), "queue://billing", 5, true, text("good"));
      load.feed(load.session("legacy"), "queue://billing", 1 / 3.0, false, text("bad"));
    }
  },

  /** One group has a long backlog, and two of three workers have nothing to do. */
  BLOCKED_GROUP("blocked-group") {
    @Override
    public void stage(Workload load) throws JMSException {
      Content large =
          text(String.join("", Collections.nCopies(1000, "x")), "JMSXGroupID", "import");
      Session source = load.session("source");
      load.fill(source, "queue://orders", 2000, large);
      for (int worker = 0; worker < 3; worker++) {
        load.work(load.session("worker-" + worker), "queue://orders", 20);
      }
      load.feed(source, "queue://orders", 45, false, large);
      load.feed(
          load.session("shop"), "queue://orders", 2, true, text("order", "JMSXGroupID", "cart-#"));
    }
  };

  /** Part of some messages' contents, which no output may show. */
  public static final String SECRET = "4111-secret-";

  /** What the frozen subscriber's topic gets. */
  public static final int PRICE_BYTES = 10_000;

  public static final int PRICE_BYTES_PER_SECOND = 100 * PRICE_BYTES;

  /** As {@code doctor --json} names it. */
  public final String key;

  Trouble(String key) {
    this.key = key;
  }

  /** Starts the traffic. */
  public abstract void stage(Workload load) throws JMSException, IOException;

  private static void behindBacklog(Workload load, Content usual, Content rare)
      throws JMSException {
    Connection shared = load.clients.connect(load.broker.nativeUrl(), "portal");
    Session bulk = shared.createSession(false, Session.AUTO_ACKNOWLEDGE);
    load.fill(bulk, "queue://requests", 1200, usual);
    load.work(load.session("worker"), "queue://requests", 30);
    load.feed(bulk, "queue://requests", 31, false, usual);
    load.feed(
        shared.createSession(false, Session.AUTO_ACKNOWLEDGE), "queue://requests", 1, true, rare);
  }

  private static void workUntilOneFails(Workload load, Session session, MessageConsumer consumer)
      throws JMSException {
    while (load.isOpen()) {
      Message job = consumer.receive(1000);
      if (job != null && ((TextMessage) job).getText().equals("bad")) {
        load.handle(job, 150);
        session.rollback();
        return;
      }
      if (job != null) {
        load.handle(job, 10);
        session.commit();
      }
    }
  }
}
