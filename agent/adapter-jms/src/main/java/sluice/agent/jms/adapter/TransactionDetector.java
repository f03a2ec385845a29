package sluice.agent.jms.adapter;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.jms.Session;
import javax.jms.XASession;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.OptionalMembers;

/**
 * Tells whether a send can be part of a transaction. JMS alone cannot: in an application server, a
 * session that says it is not transacted may be enlisted in the container's transaction, even
 * during the send.
 */
final class TransactionDetector {
  private static final String CLASSIC = "org.apache.activemq";

  /** The packages of the clients whose sessions show every transaction that they are in. */
  private static final List<String> KNOWN_CLIENTS =
      Arrays.asList(CLASSIC, "org.apache.activemq.artemis.jms.client", "org.apache.qpid.jms");

  private static final ClassValue<String> PACKAGES =
      new ClassValue<String>() {
        @Override
        protected String computeValue(Class<?> type) {
          return type.getName().substring(0, Math.max(0, type.getName().lastIndexOf('.')));
        }
      };

  /** Whether a class can see the API by which application servers manage connections. */
  private static final ClassValue<Boolean> SEES_CONNECTOR_API =
      new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return Stream.of("javax", "jakarta")
              .anyMatch(root -> sees(type, root + ".resource.spi.ManagedConnection"));
        }
      };

  private TransactionDetector() {}

  /** Whether the object is of a known client itself, and not of its resource adapter. */
  static boolean isOfKnownClient(Object object) {
    return KNOWN_CLIENTS.contains(PACKAGES.get(object.getClass()));
  }

  /** Whether the session is declared transacted, is of XA, or will not say. */
  static boolean isDeclared(Session session) {
    return session instanceof XASession
        || !Objects.equals(MessageFields.orNull(session::getTransacted), false);
  }

  /** Whether it is certain that a send on the session joins no transaction. */
  static boolean isRuledOut(Session session) {
    if (!isOfKnownClient(session) || isDeclared(session)) {
      return false;
    }
    if (!PACKAGES.get(session.getClass()).equals(CLASSIC)) {
      return true;
    }
    // Classic's resource adapter gives an ordinary session a context of its own.
    Object context = OptionalMembers.read(session, "getTransactionContext()");
    return context != null
        && isOfKnownClient(context)
        && Objects.equals(OptionalMembers.read(context, "isInTransaction()"), false);
  }

  /**
   * As {@link #isRuledOut}, but trusts what another provider's session reports outside an
   * application server.
   */
  static boolean isUnlikely(@Nullable Session session) {
    return session != null
        && (isOfKnownClient(session)
            ? isRuledOut(session)
            : !isDeclared(session) && !SEES_CONNECTOR_API.get(session.getClass()));
  }

  private static boolean sees(Class<?> type, String name) {
    try {
      Class.forName(name, false, type.getClassLoader());
      return true;
    } catch (ClassNotFoundException | LinkageError absent) {
      return false;
    }
  }
}
