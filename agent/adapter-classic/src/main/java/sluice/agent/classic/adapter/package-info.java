/**
 * The code that runs inside ActiveMQ Classic and describes its clients, destinations and messages
 * to Sluice. With its subpackages, it is loaded once for each class loader that has a broker. Start
 * with {@link BrokerHooks} for start-up, and {@link MessageFields} for how a policy sees a message.
 * {@link CapHooks} enforces the subscriber caps.
 */
package sluice.agent.classic.adapter;
