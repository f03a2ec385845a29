package sluice.testbed.host;

import java.security.Principal;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.broker.BrokerPluginSupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.security.SecurityContext;

/** Gives users a role, as an authentication plugin does. Takes {@code user:role} pairs. */
final class Roles extends BrokerPluginSupport {
  private final Map<String, String> roles = new HashMap<>();

  Roles(String pairs) {
    for (String pair : pairs.split(" ", -1)) {
      roles.put(pair.substring(0, pair.indexOf(':')), pair.substring(pair.indexOf(':') + 1));
    }
  }

  @Override
  public void addConnection(ConnectionContext context, ConnectionInfo info) throws Exception {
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
