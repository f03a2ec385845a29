package sluice.agent.artemis.adapter;

import java.lang.reflect.Method;
import java.util.Optional;
import javax.security.auth.Subject;
import org.apache.activemq.artemis.core.security.impl.SecurityStoreImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager5;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;

/**
 * Finds the authenticated subject, and so the roles, of a session on a release that does not keep
 * it with the connection. It asks as the broker does for a permission: its cache first, and else
 * the security manager.
 */
@ForReleases(since = "2.16", before = "2.25")
final class SessionSubjects {
  private static final Method FIND =
      RequiredMembers.method(SecurityStoreImpl.class, "getSubjectForAuthorization");

  /** The first look-up is on the session's own thread. Later ones may be under a queue's lock. */
  private static final SideTable<ServerSession, Optional<Subject>> KNOWN = new SideTable<>();

  private SessionSubjects() {}

  /** Null without security, and with a security manager that makes no subjects. */
  static @Nullable Subject of(ServerSessionImpl session) {
    Optional<Subject> known = KNOWN.get(session);
    return (known != null ? known : KNOWN.put(session, null, Optional.ofNullable(find(session))))
        .orElse(null);
  }

  private static @Nullable Subject find(ServerSessionImpl session) {
    ActiveMQServer server = BrokerInternals.serverOf(session);
    return server.getSecurityStore().isSecurityEnabled()
            && server.getSecurityManager() instanceof ActiveMQSecurityManager5
            && !server.getConfiguration().getClusterUser().equals(session.getUsername())
        ? (Subject)
            RequiredMembers.call(
                FIND, server.getSecurityStore(), session, server.getSecurityManager())
        : null;
  }
}
