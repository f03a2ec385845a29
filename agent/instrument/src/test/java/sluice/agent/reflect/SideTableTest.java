package sluice.agent.reflect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SideTableTest {
  @Test
  void keysAreComparedByIdentityAndSurviveGrowth() {
    var table = new SideTable<Object, Integer>(gone -> {});
    var keys = Stream.generate(ArrayList<String>::new).limit(1000).toList();
    IntStream.range(0, 1000).forEach(i -> table.put(keys.get(i), null, i));

    assertThat(keys.stream().map(table::get)).isEqualTo(IntStream.range(0, 1000).boxed().toList());
    assertThat(table.put(keys.get(5), null, -1)).isEqualTo(5);
    assertThat(table.put(keys.get(5), table.get(keys.get(5)), -1)).isEqualTo(-1);
  }

  @Test
  void aCollectedKeysValueIsHandedBack() {
    var gone = new CopyOnWriteArrayList<String>();
    var table = new SideTable<Object, String>(gone::add);
    table.put(new Object(), null, "value");

    await()
        .until(
            () -> {
              System.gc();
              table.put(this, null, "kept");
              return !gone.isEmpty();
            });
    assertThat(gone).containsExactly("value");
  }
}
