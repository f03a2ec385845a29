package sluice.agent.classic.adapter;

import sluice.agent.reflect.RequiredMembers;

/**
 * Prefixes for the full names of members that are reached by reflection; see {@link
 * RequiredMembers}.
 */
public final class PackagePrefixes {
  public static final String AMQP = "?org.apache.activemq.transport.amqp.";
  public static final String PROTON = "?org.apache.qpid.proton.engine.impl.";
  public static final String KAHADB = "?org.apache.activemq.store.kahadb.";
  public static final String JDBC = "?org.apache.activemq.store.jdbc.";
  public static final String REGION = "org.apache.activemq.broker.region.";
  public static final String NETWORK = "org.apache.activemq.network.";
  public static final String TRANSPORT = "org.apache.activemq.transport.";
  public static final String BROKER = "org.apache.activemq.broker.";

  private PackagePrefixes() {}
}
