package sluice.spi.message;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The identity of a producer or consumer, as its JMS provider knows it. Immutable. */
public final class Client {
  /** Matches no key that asks about a client. */
  public static final Client UNKNOWN = new Builder("").build();

  /** The client id where there is one, else the connection: the unit of fairness. */
  public final String key;

  /** The provider's id for the connection. */
  public final String connection;

  /**
   * In an application whose broker runs in the same JVM and is reached without a socket: that
   * broker's id for the connection.
   */
  public final @Nullable String embeddedConnection;

  public final @Nullable String user;
  public final List<String> roles;
  public final @Nullable String clientId;
  public final @Nullable String session;
  public final @Nullable String bridge;
  public final @Nullable InetAddress remote;
  public final int port;

  /** For a bridge of this broker: the queue that it empties. */
  public final @Nullable Address forwards;

  /** Whether it is another broker, whose single stream carries the messages of many clients. */
  public final boolean peer;

  /**
   * Whether it takes a destination's messages for the consumers of that destination at another
   * broker, and does so apart from other destinations.
   */
  public final boolean relay;

  /** Whether it says that it is another broker, which only the policy file can confirm. */
  public final boolean claimsToBeBroker;

  /** The name that such a client gives its link. */
  public final @Nullable String claimedBridge;

  private Client(Builder from) {
    key = from.clientId != null ? from.clientId : from.connection;
    connection = from.connection;
    embeddedConnection = from.embeddedConnection;
    user = from.user;
    roles =
        from.roles.isEmpty()
            ? Collections.emptyList()
            : Collections.unmodifiableList(new ArrayList<>(from.roles));
    clientId = from.clientId;
    session = from.session;
    bridge = from.bridge;
    remote = from.remote;
    port = from.port;
    forwards = from.forwards;
    peer = from.peer;
    relay = from.relay;
    claimsToBeBroker = from.claimsToBeBroker;
    claimedBridge = from.claimedBridge;
  }

  /** The same client, with its claim to be a broker believed. */
  public Client believed(Operation operation) {
    Builder same =
        new Builder(key)
            .user(user)
            .clientId(clientId)
            .session(session)
            .bridge(bridge != null ? bridge : claimedBridge)
            .remote(remote)
            .port(port)
            .peer(!operation.isDispatch())
            .relay(operation.isDispatch());
    roles.forEach(same::role);
    return same.build();
  }

  /** Collects what is known; the rest stays absent. */
  public static final class Builder {
    private final String connection;
    private final List<String> roles = new ArrayList<>();
    private @Nullable String embeddedConnection;
    private @Nullable String user;
    private @Nullable String clientId;
    private @Nullable String session;
    private @Nullable String bridge;
    private @Nullable InetAddress remote;
    private int port;
    private @Nullable Address forwards;
    private boolean peer;
    private boolean relay;
    private boolean claimsToBeBroker;
    private @Nullable String claimedBridge;

    public Builder(String connection) {
      this.connection = connection;
    }

    /** Sets {@link Client#embeddedConnection}. */
    public Builder embeddedConnection(@Nullable String id) {
      embeddedConnection = id;
      return this;
    }

    public Builder user(@Nullable String name) {
      user = name;
      return this;
    }

    public Builder role(String name) {
      roles.add(name);
      return this;
    }

    public Builder clientId(@Nullable String id) {
      clientId = id;
      return this;
    }

    public Builder session(@Nullable String id) {
      session = id;
      return this;
    }

    public Builder bridge(@Nullable String name) {
      bridge = name;
      return this;
    }

    public Builder remote(@Nullable InetAddress address) {
      remote = address;
      return this;
    }

    /** Sets the broker's port that the client is connected to. */
    public Builder port(int number) {
      port = number;
      return this;
    }

    public Builder forwards(Address queue) {
      forwards = queue;
      return this;
    }

    /**
     * Marks the client as another broker. Set it only when that is proven, since most limits do not
     * apply to a broker.
     */
    public Builder peer(boolean isBroker) {
      peer = isBroker;
      return this;
    }

    /** Sets {@link Client#relay}. As with {@link #peer}, that must be proven. */
    public Builder relay(boolean isRelay) {
      relay = isRelay;
      return this;
    }

    /** Notes that it says that it is another broker, perhaps with a name for its link. */
    public Builder claimsToBeBroker(@Nullable String linkName) {
      claimsToBeBroker = true;
      claimedBridge = linkName;
      return this;
    }

    public Client build() {
      return new Client(this);
    }
  }
}
