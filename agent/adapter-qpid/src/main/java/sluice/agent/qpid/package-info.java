/** Says where Sluice hooks Apache Qpid Broker-J. The handlers are in {@code adapter}. */
package sluice.agent.qpid;
