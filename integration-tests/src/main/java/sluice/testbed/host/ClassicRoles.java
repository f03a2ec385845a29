package sluice.testbed.host;

import java.security.Principal;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.broker.BrokerPluginSupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.security.SecurityContext;

/** Gives users a role, as an authentication plugin does. */
final class ClassicRoles extends BrokerPluginSupport {
  private final Map<String, String> roles;

  private final Map<String, String> passwords;

  private final boolean admitsGuests;

  ClassicRoles(Map<String, String> roles, Map<String, String> passwords, boolean admitsGuests) {
    this.admitsGuests = admitsGuests;
    this.passwords = passwords;
    this.roles = roles;
  }

  @Override
  public void addConnection(ConnectionContext context, ConnectionInfo info) throws Exception {
    String role = roles.get(info.getUserName());
    if (!Host.admits(passwords, info.getUserName(), info.getPassword())) {
      if (!admitsGuests) {
        throw new SecurityException("wrong password");
      }
      // As with JAAS's GuestLoginModule, the context keeps the name that was claimed.
      context.setSecurityContext(contextOf(info.getUserName(), new UserPrincipal()));
    } else if (role != null) {
      context.setSecurityContext(contextOf(info.getUserName(), () -> role));
    }
    super.addConnection(context, info);
  }

  private static SecurityContext contextOf(String user, Principal principal) {
    return new SecurityContext(user) {
      @Override
      public Set<Principal> getPrincipals() {
        return Collections.singleton(principal);
      }
    };
  }

  private static final class UserPrincipal implements Principal {
    @Override
    public String getName() {
      return "guest";
    }
  }
}
