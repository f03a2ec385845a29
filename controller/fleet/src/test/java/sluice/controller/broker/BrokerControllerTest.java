package sluice.controller.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;

class BrokerControllerTest {
  private static final URI THERE = URI.create("tcp://192.0.2.1:61616");

  private final List<String> calls = new ArrayList<>();
  private final Map<String, Object> answers = new HashMap<>(Map.of("isClosed", false));
  private final ManagedClient client = recording(ManagedClient.class);
  private final BrokerController controller =
      new BrokerController(recording(ManagedBroker.class), new AdapterServices(null));

  @Test
  void aClientIsCheckedAgainOnceItIsDrained() throws Exception {
    controller.move(client, THERE, "b", 0);
    assertThat(calls).containsExactly("drain", "isClosed", "obstacle", "commit", "redirect");
  }

  @Test
  void aClientWithAnObstacleIsResumed() {
    answers.put("obstacle", "it has a browser");
    assertThatThrownBy(() -> controller.move(client, THERE, "b", 0)).hasMessage("it has a browser");
    assertThat(calls).containsExactly("drain", "isClosed", "obstacle", "resume");
  }

  @Test
  void aMoveAfterTheCloseOnlyResumesTheClient() {
    controller.close();
    assertThatThrownBy(() -> controller.move(client, THERE, "b", 0))
        .hasMessage("Sluice is leaving the fleet");
    assertThat(calls).containsExactly("close", "resume");
  }

  private <T> T recording(Class<T> port) {
    return port.cast(
        Proxy.newProxyInstance(
            port.getClassLoader(),
            new Class<?>[] {port},
            (proxy, method, arguments) -> {
              calls.add(method.getName());
              return answers.get(method.getName());
            }));
  }
}
