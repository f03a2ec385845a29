/**
 * Stand-ins for methods that Artemis 2.31 has and older releases lack. No source code calls them:
 * {@link sluice.agent.instrument.Backports} redirects a call here on a release without the method.
 */
package sluice.agent.artemis.adapter.backport;
