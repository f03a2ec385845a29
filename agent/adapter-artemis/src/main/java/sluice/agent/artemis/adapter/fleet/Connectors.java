package sluice.agent.artemis.adapter.fleet;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.config.ConfigurationUtils;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.BrokerUrls;

/**
 * Converts between the policy file's broker URLs and Artemis connectors, which are all {@code tcp}
 * with the transport as an option.
 */
final class Connectors {
  private Connectors() {}

  static TransportConfiguration of(URI url) throws IOException {
    String transport = BrokerUrls.transportOf(url);
    if (transport.startsWith("ws")) {
      throw new IOException("a CORE client cannot use WebSocket");
    }
    String options =
        Stream.of(
                url.getRawQuery(),
                transport.startsWith("http") ? "httpEnabled=true" : null,
                transport.matches("ssl|https") ? "sslEnabled=true" : null)
            .filter(Objects::nonNull)
            .collect(Collectors.joining("&"));
    return ConfigurationUtils.parseConnectorURI(
            "sluice", "tcp://" + url.getRawAuthority() + (options.isEmpty() ? "" : "?" + options))
        .get(0);
  }

  /** The connector's URL, without options. Null if it has no host and port. */
  static @Nullable URI urlOf(TransportConfiguration connector) {
    Map<String, Object> options = connector.getParams();
    boolean secure = Boolean.parseBoolean(String.valueOf(options.get("sslEnabled")));
    String scheme =
        Boolean.parseBoolean(String.valueOf(options.get("httpEnabled")))
            ? (secure ? "https" : "http")
            : secure ? "ssl" : "tcp";
    try {
      return new URI(
          scheme,
          null,
          String.valueOf(options.get("host")),
          Integer.parseInt(String.valueOf(options.get("port"))),
          null,
          null,
          null);
    } catch (URISyntaxException | NumberFormatException inTheJvm) {
      return null;
    }
  }
}
