package sluice.agent.jms.client;

import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.OptionalMembers;

/** Recognizes a client's connection to a broker in the same JVM, made without a socket. */
public final class EmbeddedConnections {
  private EmbeddedConnections() {}

  /** The broker's id for a JMS connection of Classic or Artemis; null if it is no such one. */
  public static @Nullable String idOf(Object connection) {
    Object sessionFactory = OptionalMembers.read(connection, "sessionFactory");
    if (sessionFactory != null) {
      return idOfArtemis(sessionFactory);
    }
    Object address = OptionalMembers.read(connection, "transport", "getRemoteAddress()");
    Object id = OptionalMembers.read(connection, "info", "connectionId");
    return id != null && String.valueOf(address).startsWith("vm:") ? id.toString() : null;
  }

  /** The same for a {@code ClientSessionFactory}, which is a connection in Artemis's own API. */
  public static @Nullable String idOfArtemis(Object sessionFactory) {
    Object transport =
        OptionalMembers.read(sessionFactory, "connection", "getTransportConnection()");
    return transport != null && transport.getClass().getSimpleName().equals("InVMConnection")
        ? String.valueOf(OptionalMembers.read(transport, "getID()"))
        : null;
  }
}
