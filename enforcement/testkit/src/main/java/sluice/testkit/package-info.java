/**
 * Tools for testing the core and the adapters inside one JVM. Start with {@link BrokerContract},
 * the tests that every broker's adapter must pass. {@link FakeBroker} is the smallest such adapter.
 */
package sluice.testkit;
