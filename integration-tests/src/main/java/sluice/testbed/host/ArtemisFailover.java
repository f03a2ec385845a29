package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.HAPolicyConfiguration;

/**
 * Makes a broker one of a pair, by the setting {@code ha}: {@code shared-primary}, {@code
 * shared-backup}, {@code replicated} or {@code replica}.
 */
final class ArtemisFailover {
  private ArtemisFailover() {}

  static void configure(Configuration broker, Map<String, String> settings) throws Exception {
    broker.setHAPolicyConfiguration(policyOf(requireNonNull(settings.get("ha"))));
  }

  private static HAPolicyConfiguration policyOf(String role) throws Exception {
    switch (role) {
      case "shared-primary":
        return create("SharedStorePrimary", "SharedStoreMaster");
      case "shared-backup":
        return create("SharedStoreBackup", "SharedStoreSlave");
      case "replicated":
        return create("Replicated", "Replicated");
      default:
        return create("Replica", "Replica");
    }
  }

  /** Takes the class's name in newer and in older releases. */
  private static HAPolicyConfiguration create(String name, String olderName) throws Exception {
    String pattern = "org.apache.activemq.artemis.core.config.ha.%sPolicyConfiguration";
    Class<?> type;
    try {
      type = Class.forName(String.format(pattern, name));
    } catch (ClassNotFoundException older) {
      type = Class.forName(String.format(pattern, olderName));
    }
    return type.asSubclass(HAPolicyConfiguration.class).getConstructor().newInstance();
  }
}
