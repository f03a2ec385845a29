package sluice.shaping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;
import sluice.shaping.text.FieldFilter;

class ShaperChainTest {
  private static final Shaper SHOUT = payload -> payload.withBody(payload.body() + "!");

  @Test
  void aChainRunsInOrderAndOnlyOnce() throws Exception {
    ShaperChain first =
        new ShaperChain(
            List.of("empty", "shout"),
            List.of(ChainStep.shrinking(StripShapers.body()), ChainStep.shrinking(SHOUT)),
            ShaperChain.Compression.NOTHING);
    Payload once = first.shape(new Payload("text", Map.of("a", 1)));
    Payload twice =
        new ShaperChain(
                List.of("shout"),
                List.of(ChainStep.shrinking(SHOUT)),
                ShaperChain.Compression.NOTHING)
            .shape(once);
    assertThat(twice.body()).isEqualTo("!!");
    assertThat(twice.properties()).isEqualTo(Map.of("a", 1, "SluiceShaped", "empty+shout;shout"));
    assertThat(first.shape(twice)).isSameAs(twice);
  }

  @Test
  void whatNoShaperChangesIsNotMarked() throws Exception {
    Payload payload = new Payload(null, Map.of("a", 1));
    assertThat(
            new ShaperChain(
                    List.of("x", "y"),
                    List.of(
                        ChainStep.filtering(StripShapers.body(), ""),
                        ChainStep.stripping(List.of("b"))),
                    ShaperChain.Compression.NOTHING)
                .shape(payload))
        .isSameAs(payload);
    assertThat(StripShapers.properties(List.of("a", "b")).shape(payload).properties()).isEmpty();
  }

  @Test
  void anEntryOfAMapIsShapedLikeABody() throws Exception {
    Payload map = new Payload(Map.of("a", "text", "b", 2), Map.of());
    assertThat(new MapEntryShaper("a", SHOUT).shape(map).body())
        .isEqualTo(Map.of("a", "text!", "b", 2));
    assertThatThrownBy(() -> new MapEntryShaper("b", SHOUT).shape(map))
        .hasMessageContaining("under 'b'");
  }

  private static ShaperChain chain(ChainStep... steps) {
    return new ShaperChain(List.of("c"), List.of(steps), ShaperChain.Compression.NOTHING);
  }

  private static ChainStep dropping(String field) {
    return ChainStep.filtering(new FieldFilter(false, List.of(field)), field);
  }

  @Test
  void aMarkDoesNotSpareAMessageItsFilters() throws Exception {
    Payload marked = new Payload("{\"a\":1,\"b\":2}", Map.of("SluiceShaped", "c", "p", 1));
    ShaperChain chain = chain(dropping("b"), ChainStep.stripping(List.of("p")));

    Payload shaped = chain.shape(marked);

    assertThat(shaped.body()).isEqualTo("{\"a\":1}");
    assertThat(shaped.properties()).isEqualTo(Map.of("SluiceShaped", "c"));
    assertThat(chain.shape(shaped)).isSameAs(shaped);
  }

  @Test
  void aRewriteIsSkippedOnlyForItsOwnResult() throws Exception {
    ShaperChain chain = chain(ChainStep.rewriting(SHOUT, "shout"));
    Payload once = chain.shape(new Payload("a", Map.of("SluiceShaped", "c")));

    assertThat(once.body()).isEqualTo("a!");
    assertThat(chain.shape(once)).isSameAs(once);
    assertThat(chain.shape(once.withBody("b")).body()).isEqualTo("b!");
    assertThat(chain(ChainStep.rewriting(SHOUT, "another")).shape(once).body()).isEqualTo("a!!");
  }

  @Test
  void aFingerprintDoesNotSpareAMessageAFilterBesideAShaperThatShrinks() throws Exception {
    ShaperChain chain = chain(dropping("b"), ChainStep.shrinking(payload -> payload));
    String body = "{\"b\":2}";
    Payload forged =
        new Payload(
            body, Map.of("SluiceShaped", "c", "SluiceFingerprint", Fingerprint.of("b\n{}", body)));

    assertThat(chain.shape(forged).body()).isEqualTo("{}");
  }

  @Test
  void aPropertyAddedAfterAUsersShaperIsRemovedAtTheNextHop() throws Exception {
    ShaperChain chain =
        chain(ChainStep.rewritingAnything(payload -> new Payload("clean", Map.of()), "own"));
    Payload once = chain.shape(new Payload("text", Map.of()));
    Map<String, Object> added = new HashMap<>(once.properties());
    added.put("secret", 1);

    assertThat(chain.shape(once)).isSameAs(once);
    assertThat(chain.shape(once.withProperties(added)).properties()).doesNotContainKey("secret");
  }

  @Test
  void onlyAFilterThatFailsOnSomeContentFailsItsChain() throws Exception {
    ChainStep broken =
        ChainStep.shrinking(
            payload -> {
              throw new IllegalStateException();
            });
    ShaperChain chain = chain(broken, dropping("b"));
    Payload empty = new Payload("", Map.of());
    Payload map = new Payload(Map.of("other", 1), Map.of());

    assertThat(chain.shape(empty.withBody("{\"b\":2}")).body()).isEqualTo("{}");
    assertThat(chain.shape(empty)).isSameAs(empty);
    assertThat(chain(dropping("b").inEntry("absent")).shape(map)).isSameAs(map);
    assertThatThrownBy(() -> chain.shape(empty.withBody("b: 2"))).hasMessageContaining("JSON");
  }
}
