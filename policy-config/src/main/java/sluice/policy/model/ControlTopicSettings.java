package sluice.policy.model;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;

/**
 * How an agent connects, as an ordinary JMS client, to the topic on which its fleet exchanges
 * control messages. Immutable.
 */
public final class ControlTopicSettings {
  /** The agent connects to each of these. */
  public final List<String> urls;

  public final @Nullable String user;
  public final @Nullable Path passwordFile;

  /** The class of the connection factory; null for the host's own. */
  public final @Nullable String factory;

  public ControlTopicSettings(
      List<String> urls,
      @Nullable String user,
      @Nullable Path passwordFile,
      @Nullable String factory) {
    this.urls = ImmutableLists.copyOf(urls);
    this.user = user;
    this.passwordFile = passwordFile;
    this.factory = factory;
  }

  /** Equal for two that make the same connections. */
  public List<@Nullable Object> identity() {
    return Arrays.asList(urls, user, passwordFile, factory);
  }
}
