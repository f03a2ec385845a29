package sluice.agent.weave;

import java.util.List;

/**
 * What weaving needs to know of a broker or client library. It must not use that library's types.
 */
public interface Provider {
  /** Its name and version, as the loader has it. */
  String describe(ClassLoader host);

  /** The first is in a class that only a broker has. */
  List<Hook> hooks();

  /**
   * The package of its adapter, which is loaded once for each host class loader and may use the
   * provider's types.
   */
  String adapterPackage();
}
