package sluice.agent.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProviderWatchTest {
  @ParameterizedTest
  @CsvSource({
    "javax/jms/Message, true",
    "jakarta/jms/Queue, true",
    "org/example/jms/Helper, false",
    "javax/management/jms, false"
  })
  void aJmsTypeIsFoundAtEveryOffset(String name, boolean found) {
    for (int offset = 10; offset < 30; offset++) {
      byte[] bytes = ("/".repeat(offset) + name + "\0\0\0\0").getBytes(UTF_8);
      assertThat(ProviderWatch.mentionsJms(bytes)).as("at %d", offset).isEqualTo(found);
    }
  }

  @Test
  void noContentOrLengthMakesTheSearchThrow() {
    var random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      byte[] bytes = new byte[random.nextInt(24)];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = (byte) "/jms".charAt(random.nextInt(4));
      }
      assertThat(ProviderWatch.mentionsJms(bytes)).isFalse();
    }
  }
}
