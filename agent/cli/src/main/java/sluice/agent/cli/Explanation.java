package sluice.agent.cli;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.JsonWriter;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.BreakerRule;
import sluice.policy.model.Capacity;
import sluice.policy.model.FairShare;
import sluice.policy.model.Importance;
import sluice.policy.model.ImportanceShift;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.policy.model.ReplaceRule;
import sluice.policy.model.RetryRule;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.EffectiveSettings;
import sluice.spi.message.Operation;

/** Formats the settings that apply to one message, and the policy behind each, as text or JSON. */
final class Explanation {
  private final PolicySnapshot snapshot;
  private final @Nullable Link link;
  private final @Nullable Rate capacity;
  private final @Nullable Rate sendCapacity;
  private final int handlers;
  private final boolean findsHandlers;
  private final EffectiveSettings settings;

  Explanation(
      PolicySnapshot snapshot,
      Operation operation,
      @Nullable Link link,
      EffectiveSettings settings) {
    boolean paced = snapshot.enforced && operation.isDispatch();
    Capacity scarce = snapshot.enforced ? snapshot.capacity : Capacity.UNLIMITED;
    this.snapshot = snapshot;
    this.link = paced ? link : null;
    this.capacity = paced ? scarce.dispatch : operation.isDispatch() ? null : scarce.ingress;
    this.sendCapacity = operation.isDispatch() ? null : scarce.send;
    this.handlers = operation == Operation.SUBSCRIBE ? scarce.handlers : 0;
    this.settings = settings;
    this.findsHandlers = scarce.findsHandlers;
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    if (!snapshot.enforced) {
      lines.add("mode:       " + snapshot.mode + ", so everything passes");
    }
    String name =
        Importance.NAMED.entrySet().stream()
            .filter(level -> level.getValue() == settings.importance)
            .map(level -> " (" + level.getKey() + ")")
            .findFirst()
            .orElse("");
    String source =
        settings.importanceFrom == null ? "the default" : "from " + settings.importanceFrom;
    lines.add("importance: " + settings.importance + name + ", " + source);
    DropRules drops = settings.drops;
    add(lines, "modifiers", settings.modifiedBy, policy -> policy.modifiers);
    add(lines, "fair", settings.fairFrom, policy -> policy.fair);
    add(lines, "pause", settings.pausedBy, policy -> policy.pause);
    add(lines, "retry", settings.retryFrom, policy -> policy.retry);
    add(lines, "breaker", settings.breakerFrom, policy -> policy.breaker);
    add(lines, "window", settings.windowFrom, policy -> policy.window);
    add(
        lines,
        "guarantee",
        settings.guaranteedBy,
        policy ->
            policy.guaranteedShare == null
                ? policy.guarantee
                : (float) (policy.guaranteedShare * 100) + "% of the deliveries");
    add(
        lines,
        "priority",
        settings.jmsPriorityFrom,
        policy ->
            requireNonNull(policy.setsJmsPriority) ? "set to the importance" : "left as it is");
    add(
        lines,
        "async",
        settings.asyncFrom,
        policy ->
            requireNonNull(policy.async) == 0 ? "off" : "up to " + policy.async + " messages");
    add(lines, "shape", settings.shapeFrom, Explanation::versionsInWords);
    add(lines, "max-delay", drops.maxDelayFrom, policy -> millis(policy.maxDelayNanos) + " ms");
    add(lines, "max-backlog", drops.maxBacklogFrom, policy -> policy.maxBacklog);
    add(lines, "replace", drops.replaceFrom, policy -> policy.replace);
    add(lines, "on-drop", drops.onDropFrom, policy -> policy.onDrop);
    add(
        lines,
        "target",
        settings.targetFrom,
        policy -> "p99 " + millis(policy.targetNanos) + " ms");
    add(lines, "lease", settings.leaseFrom, policy -> millis(policy.leaseNanos) + " ms");
    settings.limitedBy.forEach(from -> add(lines, "limit", from, policy -> policy.limit));
    if (link != null) {
      lines.add("link:       " + link.name + ", " + Objects.toString(link.dispatch, "unlimited"));
    }
    if (capacity != null) {
      lines.add("capacity:   " + capacity);
    }
    if (sendCapacity != null) {
      lines.add("send:       " + sendCapacity);
    }
    if (handlers > 0) {
      lines.add("handlers:   " + (findsHandlers ? "auto" : handlers));
    }
    if (settings.matched.isEmpty()) {
      lines.add("matched:    no policy");
    }
    settings.matched.forEach(policy -> lines.add("matched:    " + policy));
    return lines;
  }

  List<Policy> matched() {
    return settings.matched;
  }

  JsonWriter json() {
    DropRules drops = settings.drops;
    return new JsonWriter()
        .put("mode", snapshot.mode.toString())
        .put("importance", settings.importance)
        .put(
            "importanceFrom",
            settings.importanceFrom == null ? null : policy(settings.importanceFrom))
        .put("guarantee", details(settings.guaranteedBy, Explanation::guarantee))
        .put("modifiers", settings.modifiedBy == null ? null : modifiers(settings.modifiedBy))
        .put("fair", details(settings.fairFrom, p -> fair(requireNonNull(p.fair))))
        .put("pause", setting(settings.pausedBy, "value", p -> p.pause))
        .put("retry", details(settings.retryFrom, p -> retry(requireNonNull(p.retry))))
        .put("breaker", details(settings.breakerFrom, p -> breaker(requireNonNull(p.breaker))))
        .put("window", setting(settings.windowFrom, "messages", Explanation::window))
        .putEach("limits", settings.limitedBy, Explanation::limit)
        .put("link", link == null ? null : rateJson(link.dispatch).put("name", link.name))
        .put("capacity", capacity == null ? null : rateJson(capacity))
        .put("setJmsPriority", setting(settings.jmsPriorityFrom, "value", p -> p.setsJmsPriority))
        .put("async", setting(settings.asyncFrom, "messages", p -> p.async))
        .put("shape", setting(settings.shapeFrom, "versions", Explanation::versions))
        .put("maxDelay", setting(drops.maxDelayFrom, "millis", p -> millis(p.maxDelayNanos)))
        .put("maxBacklog", backlog(drops.maxBacklogFrom))
        .put("replace", details(drops.replaceFrom, p -> replace(requireNonNull(p.replace))))
        .put("onDrop", setting(drops.onDropFrom, "value", p -> String.valueOf(p.onDrop)))
        .put("target", setting(settings.targetFrom, "p99Millis", p -> millis(p.targetNanos)))
        .put("lease", setting(settings.leaseFrom, "millis", p -> millis(p.leaseNanos)))
        .put("send", sendCapacity == null ? null : rateJson(sendCapacity))
        .put("handlers", handlers == 0 ? null : findsHandlers ? "auto" : Integer.valueOf(handlers))
        .putEach("matched", settings.matched, Explanation::policy);
  }

  private static @Nullable JsonWriter setting(
      @Nullable Policy from, String key, Function<Policy, @Nullable Object> value) {
    return details(from, policy -> new JsonWriter().put(key, value.apply(policy)));
  }

  private static @Nullable JsonWriter details(
      @Nullable Policy from, Function<Policy, JsonWriter> values) {
    return from == null ? null : values.apply(from).put("from", policy(from));
  }

  private static JsonWriter guarantee(Policy policy) {
    return policy.guaranteedShare != null
        ? new JsonWriter().put("share", policy.guaranteedShare)
        : new JsonWriter().put("bytesPerSecond", perSecond(policy.guarantee));
  }

  private static JsonWriter fair(FairShare fair) {
    JsonWriter json = new JsonWriter().put("by", fair.property);
    JsonWriter weights = new JsonWriter();
    fair.weights.forEach(weights::put);
    return fair.isRoundRobin()
        ? json
        : json.put("weights", weights).put("cost", fair.cost.name().toLowerCase(Locale.ROOT));
  }

  private static JsonWriter retry(RetryRule retry) {
    return new JsonWriter()
        .put("delayMillis", millis(retry.delayNanos))
        .put("multiplier", retry.multiplier)
        .put("maxDelayMillis", millis(retry.maxDelayNanos));
  }

  private static JsonWriter breaker(BreakerRule breaker) {
    return new JsonWriter()
        .put("failures", breaker.failures)
        .put("overMillis", millis(breaker.overNanos))
        .put("probeMillis", millis(breaker.probeNanos));
  }

  private static JsonWriter replace(ReplaceRule replace) {
    JsonWriter json = new JsonWriter().put("by", replace.property);
    return replace.quietNanos == 0 ? json : json.put("quietMillis", millis(replace.quietNanos));
  }

  private static void add(
      List<String> lines,
      String key,
      @Nullable Policy from,
      Function<Policy, @Nullable Object> value) {
    if (from != null) {
      lines.add(String.format("%-11s %s, from %s", key + ":", value.apply(from), from));
    }
  }

  private static @Nullable JsonWriter backlog(@Nullable Policy from) {
    BacklogSize size = from == null ? null : from.maxBacklog;
    return size == null
        ? null
        : setting(from, size.inBytes ? "bytes" : "messages", policy -> size.amount);
  }

  private static List<List<String>> versions(Policy policy) {
    return requireNonNull(policy.shape).stream()
        .map(chain -> chain.stream().map(shape -> shape.name).collect(Collectors.toList()))
        .collect(Collectors.toList());
  }

  private static String versionsInWords(Policy policy) {
    return versions(policy).stream()
        .map(chain -> chain.isEmpty() ? "original" : String.join(", ", chain))
        .collect(Collectors.joining("; or "));
  }

  private static long millis(@Nullable Long nanos) {
    return NANOSECONDS.toMillis(requireNonNull(nanos));
  }

  private static JsonWriter rateJson(@Nullable Rate rate) {
    return rate != null && rate.isAuto()
        ? new JsonWriter().put("bytesPerSecond", null).put("auto", true)
        : new JsonWriter().put("bytesPerSecond", perSecond(rate));
  }

  private static JsonWriter modifiers(Policy policy) {
    ImportanceShift modifiers = requireNonNull(policy.modifiers);
    return new JsonWriter()
        .put("archive", modifiers.archive)
        .put("match", modifiers.match)
        .put("from", policy(policy));
  }

  private static Object window(Policy policy) {
    WindowSize size = requireNonNull(policy.window);
    return size.isAuto() || size.isOff() ? size.toString() : Integer.valueOf(size.messages);
  }

  private static JsonWriter limit(Policy policy) {
    Limit limit = requireNonNull(policy.limit);
    JsonWriter json = new JsonWriter();
    limit.rates.forEach(
        rate ->
            json.put(
                rate.unit == Rate.Unit.BYTES ? "bytesPerSecond" : "messagesPerSecond",
                rate.perSecond));
    if (limit.concurrent > 0) {
      json.put("concurrent", limit.concurrent);
    }
    if (limit.inFlight > 0) {
      json.put("inFlight", limit.inFlight);
    }
    if (limit.hasMaxWait()) {
      json.put("maxWaitMillis", NANOSECONDS.toMillis(limit.maxWaitNanos));
    }
    return json.put("per", limit.sharedBy()).put("from", policy(policy));
  }

  private static JsonWriter policy(Policy policy) {
    return new JsonWriter()
        .put("name", policy.name)
        .put("file", policy.location.file)
        .put("line", policy.location.line);
  }

  private static @Nullable Double perSecond(@Nullable Rate rate) {
    return rate == null ? null : Double.valueOf(rate.perSecond);
  }
}
