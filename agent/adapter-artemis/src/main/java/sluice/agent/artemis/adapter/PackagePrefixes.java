package sluice.agent.artemis.adapter;

import sluice.agent.reflect.RequiredMembers;

/**
 * Prefixes for the full names of members that are reached by reflection; see {@link
 * RequiredMembers}.
 */
public final class PackagePrefixes {
  public static final String AMQP = "?org.apache.activemq.artemis.protocol.amqp.";
  public static final String PROTON = "?org.apache.qpid.proton.engine.impl.";
  public static final String PROTON_SECTIONS = "?org.apache.qpid.proton.amqp.messaging.";

  public static final String PAGING = "org.apache.activemq.artemis.core.paging.";
  public static final String SERVER = "org.apache.activemq.artemis.core.server.";
  public static final String ARTEMIS = "org.apache.activemq.artemis.";

  private PackagePrefixes() {}
}
