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

  ClassicRoles(Map<String, String> roles, Map<String, String> passwords) {
    this.passwords = passwords;
    this.roles = roles;
  }

  @Override
  public void addConnection(ConnectionContext context, ConnectionInfo info) throws Exception {
    if (!Host.admits(passwords, info.getUserName(), info.getPassword())) {
      throw new SecurityException("wrong password");
    }
    String role = roles.get(info.getUserName());
    if (role != null) {
      context.setSecurityContext(
          new SecurityContext(info.getUserName()) {
            @Override
            public Set<Principal> getPrincipals() {
              return Collections.singleton(() -> role);
            }
          });
    }
    super.addConnection(context, info);
  }
}
