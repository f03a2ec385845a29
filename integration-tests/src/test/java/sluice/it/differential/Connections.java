package sluice.it.differential;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ConnectionControl;
import org.jspecify.annotations.Nullable;

/** Lends each connection to one user at a time, since making one costs more than a program. */
public final class Connections implements AutoCloseable {
  private record Sort(Wire wire, int prefetch, boolean named) {}

  /** The brokers of a cluster share their client ids. */
  private static final AtomicInteger NAMES = new AtomicInteger();

  private final UnaryOperator<String> urls;
  private final Map<Sort, ConnectionFactory> factories = new ConcurrentHashMap<>();
  private final Map<Sort, Deque<Loan>> idle = new ConcurrentHashMap<>();

  /** Takes the broker's URL for each scheme. */
  public Connections(UnaryOperator<String> urls) {
    this.urls = urls;
  }

  /** A named one has a client id. */
  public Loan borrow(Wire wire, int prefetch, boolean named) throws JMSException {
    Sort sort = new Sort(wire, prefetch, named);
    Loan loan = idle(sort).poll();
    return loan != null ? loan : new Loan(sort, named ? "c" + NAMES.incrementAndGet() : null);
  }

  /** For a user that makes its own connections. */
  public ConnectionFactory factory(Wire wire, int prefetch) {
    return factories.computeIfAbsent(
        new Sort(wire, prefetch, false), key -> wire.factory(urls, prefetch));
  }

  @Override
  public void close() throws JMSException {
    for (Deque<Loan> loans : idle.values()) {
      for (Loan loan : loans) {
        loan.connection.close();
      }
    }
  }

  private Deque<Loan> idle(Sort sort) {
    return idle.computeIfAbsent(sort, key -> new ConcurrentLinkedDeque<>());
  }

  public final class Loan {
    private final Sort sort;
    private final @Nullable String clientId;
    private volatile Connection connection;

    private Loan(Sort sort, @Nullable String clientId) throws JMSException {
      this.sort = sort;
      this.clientId = clientId;
      connection = connect();
    }

    public Connection connection() {
      return connection;
    }

    /** Closes the connection, and makes another with the same client id. */
    void reconnect() throws JMSException {
      connection.close();
      connection = connect();
    }

    /**
     * Returns once the broker has dealt with all that was sent. OpenWire does not wait for that.
     */
    public void flush() throws JMSException {
      if (connection instanceof ActiveMQConnection openWire) {
        openWire.syncSendPacket(new ConnectionControl());
      }
    }

    public void giveBack() {
      idle(sort).push(this);
    }

    private Connection connect() throws JMSException {
      Connection fresh = factory(sort.wire(), sort.prefetch()).createConnection();
      if (clientId != null) {
        fresh.setClientID(clientId);
      }
      fresh.start();
      return fresh;
    }
  }
}
