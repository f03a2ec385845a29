package sluice.enforcement;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Turn;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;

/**
 * One consumer's messages from one place, in order: the gate that an adapter asks before each.
 *
 * <p>The provider's own lock must keep calls to the gate apart. They never block, and with capacity
 * to spare they take no lock and allocate nothing.
 */
public final class Flow {
  private static final int REMEMBERED_ADDRESSES = 1024;

  private final Enforcer enforcer;
  private final Client client;
  private final Operation operation;
  private final Source source;
  private final BooleanSupplier keepsUnusedTurn;

  private volatile @Nullable Turn turn;
  private @Nullable Router router;
  private @Nullable Map<Address, Router> otherRouters;

  Flow(
      Enforcer enforcer,
      Client client,
      Operation operation,
      Source source,
      BooleanSupplier keepsUnusedTurn) {
    this.enforcer = enforcer;
    this.client = client;
    this.operation = operation;
    this.source = source;
    this.keepsUnusedTurn = keepsUnusedTurn;
  }

  /**
   * Whether the message may go now; if so it is charged. If not, the provider keeps it and offers
   * this flow nothing behind it, and the source will be woken.
   */
  public boolean admit(Address address, Delivery message) {
    Regime regime = enforcer.regime();
    if (!regime.paces) {
      return true;
    }
    Router.Choice choice = router(regime, address).choose(message);
    if (!choice.route.isFree() && !takeTurn(choice.route, message)) {
      return false;
    }
    choice.record(message.waitedMicros());
    return true;
  }

  /**
   * As {@link #admit}, for a further piece of a message that was admitted: it counts only as bytes.
   */
  public boolean admitPart(Address address, Delivery part) {
    Regime regime = enforcer.regime();
    if (!regime.paces) {
      return true;
    }
    Route route = router(regime, address).choose(part).route.forBytesOnly();
    return route.isFree() || takeTurn(route, part);
  }

  /** Matches the policies for an address ahead of its first message. */
  public void prepare(Address address) {
    router(enforcer.regime(), address);
  }

  /** Charges the provider's own traffic to the pipes that it uses, but to no policy's limit. */
  public void passControl(Address address, Delivery message) {
    Regime regime = enforcer.regime();
    if (regime.paces) {
      router(regime, address).pipesOnly().charge(message.wireBytes(), enforcer.nowNanos());
    }
  }

  /** Charges a message that cannot wait. */
  public void pass(Address address, Delivery message) {
    Regime regime = enforcer.regime();
    if (regime.paces) {
      router(regime, address)
          .choose(message)
          .route
          .charge(message.wireBytes(), enforcer.nowNanos());
    }
  }

  /** Whether Sluice is holding a message of this flow back. Any thread may ask. */
  public boolean isWaiting() {
    Turn current = turn;
    return current != null && current.isWaiting();
  }

  /** Gives up its place in line, once the consumer is gone. */
  public void close() {
    Turn current = turn;
    if (current != null) {
      current.end();
    }
  }

  private boolean takeTurn(Route route, Delivery message) {
    long bytes = message.wireBytes();
    Turn previous = turn;
    if (previous != null) {
      Turn.Answer answer = previous.use(route, bytes);
      if (answer != Turn.Answer.ASK_AGAIN) {
        return answer == Turn.Answer.GO;
      }
      turn = null;
    }
    boolean passed = route.tryPass(bytes, enforcer.nowNanos());
    if (!passed) {
      boolean continues = previous != null && previous.isInUse();
      Turn next =
          new Turn(enforcer.scheduler, route, bytes, message.backlog(), continues, this::wake);
      turn = next;
      enforcer.scheduler.submit(next);
    }
    if (previous != null) {
      previous.end(); // Last, so that the new turn is in line before the refund frees a stage.
    }
    return passed;
  }

  private void wake(Turn due) {
    source.wake(
        () -> {
          if (keepsUnusedTurn.getAsBoolean()) {
            due.endOrKeepOne();
          } else {
            due.end();
          }
        });
  }

  private Router router(Regime regime, Address address) {
    Router last = router;
    if (last == null || last.regime != regime) {
      otherRouters = null;
    } else if (last.address.equals(address)) {
      return last;
    } else {
      if (otherRouters == null || otherRouters.size() == REMEMBERED_ADDRESSES) {
        otherRouters = new HashMap<>();
      }
      otherRouters.put(last.address, last);
    }
    Router known = otherRouters == null ? null : otherRouters.get(address);
    router = known != null ? known : new Router(regime, operation, client, address);
    return router;
  }
}
