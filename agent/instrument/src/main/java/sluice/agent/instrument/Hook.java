package sluice.agent.instrument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place where a broker's code is made to call a static method of Sluice's, the handler.
 *
 * <p>Methods are written {@code name(parameter descriptors)}. The result type is left out, since it
 * varies between versions.
 */
public final class Hook {
  /** An option that changes how a hook is placed. */
  public enum Trait {
    /** Only the method's first such call is replaced. */
    FIRST_CALL_ONLY,
    /** The handler also gets the hooked method's arguments, as they are at that point. */
    WITH_ARGUMENTS,
    /** For a {@code next()} whose result is stored: null leaves the loop as if at its end. */
    NULL_ENDS_LOOP,
    /** Some versions do not have the call. */
    OPTIONAL,

    /** Some installations or versions do not have the class. */
    OPTIONAL_CLASS,

    /** At the entry of a void method: the method returns at once if the handler returns true. */
    TRUE_RETURNS,

    /** For a replaced call in a static method: the handler gets no {@code this}. */
    IN_STATIC_METHOD
  }

  public final String type;
  final String method;

  /**
   * The call to replace, as {@code SimpleOwner.name(parameters)}; null for a hook at the method's
   * entry.
   */
  final @Nullable String call;

  /** {@code Class.method}, relative to the adapter's package. */
  public final String handler;

  private final List<Trait> traits;

  // The releases that get this hook, as for ForReleases.
  private final String since;
  private final String before;

  private Hook(String type, String method, @Nullable String call, String handler, Trait... traits) {
    this.type = type;
    this.method = method;
    this.call = call;
    this.handler = handler;
    this.traits = Arrays.asList(traits);
    this.since = "";
    this.before = "";
  }

  private Hook(Hook same, String since, String before) {
    this.type = same.type;
    this.method = same.method;
    this.call = same.call;
    this.handler = same.handler;
    this.traits = same.traits;
    this.since = since;
    this.before = before;
  }

  /**
   * A hook at a method's entry. The handler gets {@code this} and the arguments, before the
   * method's own code runs.
   */
  public static Hook onEntry(String type, String method, String handler) {
    return new Hook(type, method, null, handler, Trait.WITH_ARGUMENTS);
  }

  /** As {@link #onEntry}, for a method that some versions do not have. */
  public static Hook onEntryIfPresent(String type, String method, String handler, Trait... more) {
    List<Trait> traits = new ArrayList<>(Arrays.asList(more));
    Collections.addAll(traits, Trait.WITH_ARGUMENTS, Trait.OPTIONAL);
    return new Hook(type, method, null, handler, traits.toArray(new Trait[0]));
  }

  /** As {@link #onEntry}, for a void method, which is skipped if the handler returns true. */
  public static Hook unless(String type, String method, String handler, Trait... more) {
    List<Trait> traits = new ArrayList<>(Arrays.asList(more));
    Collections.addAll(traits, Trait.WITH_ARGUMENTS, Trait.TRUE_RETURNS);
    return new Hook(type, method, null, handler, traits.toArray(new Trait[0]));
  }

  /**
   * A hook that replaces a call. The handler gets the call's receiver and arguments, then {@code
   * this}.
   */
  public static Hook insteadOf(
      String call, String type, String method, String handler, Trait... traits) {
    return new Hook(type, method, call, handler, traits);
  }

  /** Joins lists of hooks. Of several at one method's entry, the last runs first. */
  @SafeVarargs
  public static List<Hook> all(List<Hook>... lists) {
    List<Hook> all = new ArrayList<>();
    for (List<Hook> list : lists) {
      all.addAll(list);
    }
    return Collections.unmodifiableList(all);
  }

  /** The same hook, for that release and later ones only. */
  public Hook since(String release) {
    return new Hook(this, release, before);
  }

  /** The same hook, for earlier releases only. */
  public Hook before(String release) {
    return new Hook(this, since, release);
  }

  public boolean isFor(BrokerRelease release) {
    return release.isWithin(since, before);
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  @Override
  public String toString() {
    String place =
        type.substring(type.lastIndexOf('/') + 1) + "." + method.substring(0, method.indexOf('('));
    return call == null ? place : call.substring(0, call.indexOf('(')) + " in " + place;
  }
}
