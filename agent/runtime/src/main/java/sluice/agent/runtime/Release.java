package sluice.agent.runtime;

import sluice.agent.bootstrap.IsolatedLoader;

/** Which jar of Sluice's this code came from. Two builds can have the same version. */
public final class Release {
  private Release() {}

  /** The bootstrap package is the only one that is loaded with the jar's manifest. */
  public static String version() {
    return String.valueOf(IsolatedLoader.class.getPackage().getImplementationVersion());
  }

  /** A checksum of the jar's content. */
  public static String build() {
    ClassLoader loader = Release.class.getClassLoader();
    return loader instanceof IsolatedLoader ? ((IsolatedLoader) loader).checksum() : "unpackaged";
  }

  public static String inWords() {
    return "Sluice " + version() + " (build " + build() + ")";
  }
}
