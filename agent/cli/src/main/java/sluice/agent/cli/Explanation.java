package sluice.agent.cli;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.JsonWriter;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.ImportanceShift;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.EffectiveSettings;
import sluice.spi.host.Printable;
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
    lines.add(
        "importance: "
            + settings.importance
            + name
            + (settings.importanceFrom == null
                ? ", the default"
                : ", from " + settings.importanceFrom));
    if (settings.modifiedBy != null) {
      lines.add("modifiers:  " + settings.modifiedBy.modifiers + ", from " + settings.modifiedBy);
    }
    if (settings.fairFrom != null) {
      lines.add(
          "fair:       by "
              + Printable.quoted(requireNonNull(settings.fairFrom.fairBy))
              + ", from "
              + settings.fairFrom);
    }
    if (settings.windowFrom != null) {
      lines.add("window:     " + settings.windowFrom.window + ", from " + settings.windowFrom);
    }
    if (settings.guaranteedBy != null) {
      lines.add(
          "guarantee:  " + settings.guaranteedBy.guarantee + ", from " + settings.guaranteedBy);
    }
    if (settings.jmsPriorityFrom != null) {
      lines.add(
          "priority:   "
              + (requireNonNull(settings.jmsPriorityFrom.setsJmsPriority)
                  ? "set to the importance"
                  : "left as it is")
              + ", from "
              + settings.jmsPriorityFrom);
    }
    if (settings.asyncFrom != null) {
      int queue = requireNonNull(settings.asyncFrom.async);
      lines.add(
          "async:      "
              + (queue == 0 ? "off" : "up to " + queue + " messages")
              + ", from "
              + settings.asyncFrom);
    }
    if (settings.shapeFrom != null) {
      lines.add(
          "shape:      "
              + versions(settings.shapeFrom).stream()
                  .map(chain -> chain.isEmpty() ? "original" : String.join(", ", chain))
                  .collect(Collectors.joining("; or "))
              + ", from "
              + settings.shapeFrom);
    }
    DropRules drops = settings.drops;
    addSetting(
        lines,
        "max-delay",
        drops.maxDelayFrom,
        policy -> NANOSECONDS.toMillis(drops.maxDelayNanos) + " ms");
    addSetting(lines, "max-backlog", drops.maxBacklogFrom, policy -> policy.maxBacklog);
    addSetting(lines, "replace", drops.replaceFrom, policy -> policy.replace);
    addSetting(lines, "on-drop", drops.onDropFrom, policy -> policy.onDrop);
    addSetting(
        lines, "target", settings.targetFrom, policy -> "p99 " + targetMillis(policy) + " ms");
    if (settings.leaseFrom != null) {
      lines.add(
          "lease:      " + leaseMillis(settings.leaseFrom) + " ms, from " + settings.leaseFrom);
    }
    settings.limitedBy.forEach(
        policy -> lines.add("limit:      " + policy.limit + ", from " + policy));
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

  JsonWriter json() {
    Policy guarantor = settings.guaranteedBy;
    return new JsonWriter()
        .put("mode", snapshot.mode.toString())
        .put("importance", settings.importance)
        .put(
            "importanceFrom",
            settings.importanceFrom == null ? null : policy(settings.importanceFrom))
        .put(
            "guarantee",
            guarantor == null
                ? null
                : new JsonWriter()
                    .put("bytesPerSecond", perSecond(guarantor.guarantee))
                    .put("from", policy(guarantor)))
        .put("modifiers", settings.modifiedBy == null ? null : modifiers(settings.modifiedBy))
        .put(
            "fair",
            settings.fairFrom == null
                ? null
                : new JsonWriter()
                    .put("by", settings.fairFrom.fairBy)
                    .put("from", policy(settings.fairFrom)))
        .put("window", settings.windowFrom == null ? null : window(settings.windowFrom))
        .put(
            "limits",
            settings.limitedBy.stream().map(Explanation::limit).collect(Collectors.toList()))
        .put("link", link == null ? null : rateJson(link.dispatch).put("name", link.name))
        .put("capacity", capacity == null ? null : rateJson(capacity))
        .put(
            "setJmsPriority",
            setting(settings.jmsPriorityFrom, "value", policy -> policy.setsJmsPriority))
        .put("async", setting(settings.asyncFrom, "messages", policy -> policy.async))
        .put("shape", setting(settings.shapeFrom, "versions", Explanation::versions))
        .put(
            "maxDelay",
            setting(
                settings.drops.maxDelayFrom,
                "millis",
                policy -> NANOSECONDS.toMillis(settings.drops.maxDelayNanos)))
        .put("maxBacklog", backlog(settings.drops.maxBacklogFrom))
        .put(
            "replace",
            setting(
                settings.drops.replaceFrom,
                "by",
                policy -> requireNonNull(policy.replace).property))
        .put(
            "onDrop",
            setting(settings.drops.onDropFrom, "value", policy -> String.valueOf(policy.onDrop)))
        .put("target", setting(settings.targetFrom, "p99Millis", Explanation::targetMillis))
        .put("lease", setting(settings.leaseFrom, "millis", Explanation::leaseMillis))
        .put(
            "send",
            sendCapacity == null
                ? null
                : new JsonWriter().put("bytesPerSecond", perSecond(sendCapacity)))
        .put("handlers", handlers == 0 ? null : findsHandlers ? "auto" : Integer.valueOf(handlers))
        .put(
            "matched",
            settings.matched.stream().map(Explanation::policy).collect(Collectors.toList()));
  }

  private static @Nullable JsonWriter setting(
      @Nullable Policy from, String key, Function<Policy, @Nullable Object> value) {
    return from == null
        ? null
        : new JsonWriter().put(key, value.apply(from)).put("from", policy(from));
  }

  private static void addSetting(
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

  private static long leaseMillis(Policy policy) {
    return NANOSECONDS.toMillis(requireNonNull(policy.leaseNanos));
  }

  private static long targetMillis(Policy policy) {
    return NANOSECONDS.toMillis(requireNonNull(policy.targetNanos));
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

  private static JsonWriter window(Policy policy) {
    WindowSize size = requireNonNull(policy.window);
    JsonWriter json =
        size.isAuto() || size.isOff()
            ? new JsonWriter().put("messages", size.toString())
            : new JsonWriter().put("messages", size.messages);
    return json.put("from", policy(policy));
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
