package sluice.agent.instrument;

import java.util.Collections;
import java.util.List;

/**
 * What weaving needs to know of a broker or client library. It must not use that library's types.
 */
public interface BrokerInstrumentation {
  /** Its name and version, as the loader has it. */
  String describe(ClassLoader host);

  /** The first is in a class that only a broker has. */
  List<Hook> hooks();

  /**
   * A class of each module that the adapter refers to and an installation may lack. If that class
   * is absent, nothing in its package is required. The same holds for a hook's optional class.
   */
  default List<String> optionalModules() {
    return Collections.emptyList();
  }

  /**
   * The package of its adapter, which is loaded once for each host class loader and may use the
   * provider's types.
   */
  String adapterPackage();
}
