package sluice.enforcement.permit;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The set of listener calls that run, in no order. Every call is added and removed, so this neither
 * hashes nor allocates. Guarded by {@link HandlerScheduler}.
 */
final class RunningCalls implements Iterable<HandlerCall> {
  private final List<HandlerCall> calls = new ArrayList<>();

  void add(HandlerCall call) {
    if (call.runningAt < 0) {
      call.runningAt = calls.size();
      calls.add(call);
    }
  }

  void remove(HandlerCall call) {
    if (call.runningAt >= 0) {
      HandlerCall last = calls.remove(calls.size() - 1);
      if (last != call) {
        last.runningAt = call.runningAt;
        calls.set(call.runningAt, last);
      }
      call.runningAt = -1;
    }
  }

  int size() {
    return calls.size();
  }

  List<HandlerCall> copy() {
    return new ArrayList<>(calls);
  }

  @Override
  public Iterator<HandlerCall> iterator() {
    return calls.iterator();
  }
}
