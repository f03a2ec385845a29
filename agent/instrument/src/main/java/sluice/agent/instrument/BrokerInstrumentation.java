package sluice.agent.instrument;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import sluice.spi.BrokerFeature;

/**
 * Describes how one broker product is hooked: its hooks and the package of its adapter. An
 * implementation must not use the broker's types.
 */
public interface BrokerInstrumentation {
  /**
   * The broker's name and version, as found in that class loader. The version decides which hooks
   * and classes apply; see {@link BrokerRelease}.
   */
  String describe(ClassLoader host);

  /**
   * All of the broker's hooks. The first is in a class that only a broker has, and a client does
   * not.
   */
  List<Hook> hooks();

  /**
   * A class of each module that the adapter refers to and an installation may lack. If that class
   * is absent, nothing in its package is required. The same holds for a hook's optional class.
   */
  default List<String> optionalModules() {
    return Collections.emptyList();
  }

  /**
   * The classes whose static methods stand in for methods that an old release lacks, relative to
   * the adapter's package. See {@link Backports}.
   */
  default List<String> backports() {
    return Collections.emptyList();
  }

  /**
   * What Sluice cannot do on that release, for the log and {@code status}. Each is a clause that
   * names the feature and what happens instead.
   */
  default List<String> limitations(BrokerRelease release) {
    return Collections.emptyList();
  }

  /**
   * The features that the adapter lacks for the release in that class loader. It must load no class
   * there.
   */
  default Set<BrokerFeature> unsupported(ClassLoader host) {
    return Collections.emptySet();
  }

  /**
   * The package of the adapter, which is loaded once for each host class loader and may use the
   * broker's types. Its class {@code RuntimeAccess} holds the runtime.
   */
  String adapterPackage();
}
