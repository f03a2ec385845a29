package sluice.enforcement.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueuesTest {
  @Test
  void binsComeOutByImportanceAndInOrderWithin() {
    var queue = new BinnedQueue<String>();
    queue.offer(1, "low 1");
    queue.offer(9, "critical");
    queue.offer(1, "low 2");
    queue.offer(4, "medium");

    assertThat(Stream.generate(queue::poll).takeWhile(Objects::nonNull))
        .containsExactly("critical", "medium", "low 1", "low 2");
  }

  @Test
  void aSparseClientGoesBeforeThoseWhoHaveHadTheirTurn() {
    var queue = new FairQueue<String>();
    queue.add("busy", "first", 10, 0);
    queue.add("busy", "second", 10, 0);
    queue.remove("busy", queue.serve());
    queue.charge("busy", 100);
    queue.add("sparse", "alert", 10, 0);

    assertThat(queue.serve()).isEqualTo("alert");
  }

  @Test
  void clientsThatComeAndGoAreForgotten() {
    var queue = new FairQueue<Integer>();
    for (int i = 0; i < 100_000; i++) {
      queue.add("client" + i, i, 10, 0);
      queue.remove("client" + i, queue.serve());
      queue.charge("client" + i, 10);
    }

    assertThat(queue.size()).isLessThan(300);
  }
}
