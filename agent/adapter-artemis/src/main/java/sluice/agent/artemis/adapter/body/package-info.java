/**
 * Keeps a large message's body file until every address has finished with it.
 *
 * <p>A message that goes to several addresses, such as a topic and a cluster link or a wildcard,
 * has one file for its body. The broker deletes that file with the first page that lists the
 * message, and then sends zeros to whoever is further behind. Since Sluice makes consumers fall
 * behind on purpose, it counts the file's users and leaves the deletion to the last one. Start with
 * {@link SharedBodyHooks}; {@link BodyUsers} has the counts.
 */
package sluice.agent.artemis.adapter.body;
