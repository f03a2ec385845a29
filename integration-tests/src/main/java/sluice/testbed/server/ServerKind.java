package sluice.testbed.server;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.function.Supplier;

/** The application servers that can be run, from distributions that the build unpacks. */
public enum ServerKind {
  WILDFLY_39("wildfly-39.0.1.Final", true, WildFly::new),
  WILDFLY_31("wildfly-31.0.1.Final", true, WildFly::new),
  WILDFLY_26("wildfly-26.1.3.Final", false, WildFly::new),
  TOMEE_9("apache-tomee-plus-9.0.0", true, TomEe::new),
  TOMEE_8("apache-tomee-plus-8.0.13", false, TomEe::new),
  LIBERTY_JAKARTA("wlp", true, Liberty::new),
  LIBERTY_JAVAX("wlp", false, Liberty::new),
  GLASSFISH_7("glassfish7", true, GlassFish::new);

  final boolean isJakarta;
  private final String distribution;

  @SuppressWarnings("ImmutableEnumChecker") // A constructor.
  private final Supplier<Product> product;

  ServerKind(String distribution, boolean isJakarta, Supplier<Product> product) {
    this.distribution = distribution;
    this.isJakarta = isJakarta;
    this.product = product;
  }

  public boolean isUnpacked() {
    return Files.isDirectory(home());
  }

  Path home() {
    return Paths.get(System.getProperty("sluice.brokers"), "servers", distribution);
  }

  Product product() {
    return product.get();
  }
}
