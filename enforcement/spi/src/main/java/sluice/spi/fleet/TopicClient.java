package sluice.spi.fleet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection to a fleet's control topic. One thread may send while another receives. */
public interface TopicClient {
  /** Begins the client id of each, so that a broker can tell them from its users. */
  String CLIENT_ID = "sluice-fleet-";

  /**
   * Connects.
   *
   * @param factory a JMS ConnectionFactory
   * @param addressees whose control messages it receives
   */
  void open(
      Object factory,
      @Nullable String user,
      @Nullable String password,
      String topic,
      List<String> addressees)
      throws Exception;

  void send(String addressee, String text) throws Exception;

  /** Empty for a message that holds no text, and null once the connection has ended. */
  @Nullable String receive() throws Exception;

  /** Never throws. */
  void close();
}
