package sluice.testbed.server.beans;

import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import jakarta.ejb.Singleton;
import jakarta.ejb.Startup;

/** Records each deployment of the beans. */
@Singleton
@Startup
public class Lifecycle {
  /** Lives as long as the deployment's class loader, so a heap histogram counts those. */
  static final Marker MARKER = new Marker();

  @PostConstruct
  void deployed() {
    EventFile.add("deployed");
  }

  @PreDestroy
  void undeployed() {
    EventFile.add("undeployed");
  }

  static final class Marker {}
}
