package sluice.agent.reflect;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A weak identity map that holds Sluice's state for objects of the host, since hooks add no field.
 * Reading takes no lock and allocates nothing. A value must not hold its key strongly.
 */
public final class SideTable<K, V> {
  private static final int INITIAL_SLOTS = 64;

  private final ReferenceQueue<K> collected = new ReferenceQueue<>();
  private final Consumer<V> onCollected;
  private volatile AtomicReferenceArray<@Nullable Chain<K, V>> slots =
      new AtomicReferenceArray<>(INITIAL_SLOTS);
  private int size;

  public SideTable() {
    this(gone -> {});
  }

  /**
   * Creates a table that passes a value to {@code onCollected} once its key is gone. That happens
   * during a later {@link #put}.
   */
  public SideTable(Consumer<V> onCollected) {
    this.onCollected = onCollected;
  }

  public @Nullable V get(K key) {
    Entry<K, V> entry = find(key);
    return entry == null ? null : entry.value;
  }

  /**
   * Sets the value if the key has none, or has {@code expected}. Returns the value that the key has
   * afterwards.
   */
  public synchronized V put(K key, @Nullable V expected, V value) {
    removeCollected();
    Entry<K, V> entry = find(key);
    if (entry != null) {
      if (entry.value == expected) {
        entry.value = value;
      }
      return entry.value;
    }
    if (++size > slots.length() / 2) {
      grow();
    }
    link(slots, new Entry<>(key, value, collected));
    return value;
  }

  /** Removes the entries whose keys are gone. */
  public synchronized void removeCollected() {
    for (Reference<? extends K> gone; (gone = collected.poll()) != null; ) {
      remove(gone);
    }
  }

  private @Nullable Entry<K, V> find(K key) {
    AtomicReferenceArray<@Nullable Chain<K, V>> table = slots;
    for (Chain<K, V> link = table.get(System.identityHashCode(key) & (table.length() - 1));
        link != null;
        link = link.next) {
      if (link.entry.get() == key) {
        return link.entry;
      }
    }
    return null;
  }

  private void remove(Reference<? extends K> gone) {
    int slot = ((Entry<?, ?>) gone).hash & (slots.length() - 1);
    Chain<K, V> kept = null;
    for (Chain<K, V> link = slots.get(slot); link != null; link = link.next) {
      if (link.entry == gone) {
        size--;
        onCollected.accept(link.entry.value);
      } else {
        kept = new Chain<>(link.entry, kept);
      }
    }
    slots.set(slot, kept);
  }

  private void grow() {
    AtomicReferenceArray<@Nullable Chain<K, V>> larger =
        new AtomicReferenceArray<>(slots.length() * 2);
    for (int slot = 0; slot < slots.length(); slot++) {
      for (Chain<K, V> link = slots.get(slot); link != null; link = link.next) {
        link(larger, link.entry);
      }
    }
    slots = larger;
  }

  private void link(AtomicReferenceArray<@Nullable Chain<K, V>> table, Entry<K, V> entry) {
    int slot = entry.hash & (table.length() - 1);
    table.set(slot, new Chain<>(entry, table.get(slot)));
  }

  private static final class Entry<K, V> extends WeakReference<K> {
    final int hash;
    volatile V value;

    Entry(K key, V value, ReferenceQueue<K> collected) {
      super(key, collected);
      this.hash = System.identityHashCode(key);
      this.value = value;
    }
  }

  /** A node in a slot's linked list. Immutable, so a reader always sees a whole list. */
  private static final class Chain<K, V> {
    final Entry<K, V> entry;
    final @Nullable Chain<K, V> next;

    Chain(Entry<K, V> entry, @Nullable Chain<K, V> next) {
      this.entry = entry;
      this.next = next;
    }
  }
}
