package sluice.enforcement.permit;

/**
 * A limit on how many listener calls may run at once, from {@code limit.concurrent}. Calls with the
 * same key share it.
 */
public final class ConcurrencyLimit {
  final String key;
  final int calls;

  public ConcurrencyLimit(String key, int calls) {
    this.key = key;
    this.calls = calls;
  }
}
