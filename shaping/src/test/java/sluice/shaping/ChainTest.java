package sluice.shaping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

class ChainTest {
  private static final Shaper SHOUT = payload -> payload.withBody(payload.body() + "!");

  @Test
  void aChainRunsInOrderAndOnlyOnce() throws Exception {
    Chain first =
        new Chain(List.of("empty", "shout"), List.of(Strip.body(), SHOUT), Chain.Packs.NOTHING);
    Payload once = first.shape(new Payload("text", Map.of("a", 1)));
    Payload twice = new Chain(List.of("shout"), List.of(SHOUT), Chain.Packs.NOTHING).shape(once);
    assertThat(twice.body()).isEqualTo("!!");
    assertThat(twice.properties()).isEqualTo(Map.of("a", 1, "SluiceShaped", "empty+shout;shout"));
    assertThat(first.shape(twice)).isSameAs(twice);
  }

  @Test
  void whatNoShaperChangesIsNotMarked() throws Exception {
    Payload payload = new Payload(null, Map.of("a", 1));
    assertThat(
            new Chain(
                    List.of("x", "y"),
                    List.of(Strip.body(), Strip.properties(List.of("b"))),
                    Chain.Packs.NOTHING)
                .shape(payload))
        .isSameAs(payload);
    assertThat(Strip.properties(List.of("a", "b")).shape(payload).properties()).isEmpty();
  }

  @Test
  void anEntryOfAMapIsShapedLikeABody() throws Exception {
    Payload map = new Payload(Map.of("a", "text", "b", 2), Map.of());
    assertThat(new InEntry("a", SHOUT).shape(map).body()).isEqualTo(Map.of("a", "text!", "b", 2));
    assertThatThrownBy(() -> new InEntry("b", SHOUT).shape(map)).hasMessageContaining("under 'b'");
  }
}
