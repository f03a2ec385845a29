package sluice.agent.cli;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.Json;
import sluice.policy.match.Operation;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Modifiers;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.Verdict;
import sluice.policy.text.Printable;

/** A verdict, put for people and for programs. */
final class Explanation {
  private final Snapshot snapshot;
  private final @Nullable Link link;
  private final @Nullable Rate capacity;
  private final @Nullable Rate sendCapacity;
  private final int handlers;
  private final boolean findsHandlers;
  private final Verdict verdict;

  Explanation(Snapshot snapshot, Operation stage, @Nullable Link link, Verdict verdict) {
    boolean paced = snapshot.enforced && stage.isDispatch();
    Capacity scarce = snapshot.enforced ? snapshot.capacity : Capacity.UNLIMITED;
    this.snapshot = snapshot;
    this.link = paced ? link : null;
    this.capacity = paced ? scarce.dispatch : stage.isDispatch() ? null : scarce.ingress;
    this.sendCapacity = stage.isDispatch() ? null : scarce.send;
    this.handlers = stage == Operation.SUBSCRIBE ? scarce.handlers : 0;
    this.verdict = verdict;
    this.findsHandlers = scarce.findsHandlers;
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    if (!snapshot.enforced) {
      lines.add("mode:       " + snapshot.mode + ", so everything passes");
    }
    String name =
        Importance.NAMED.entrySet().stream()
            .filter(level -> level.getValue() == verdict.importance)
            .map(level -> " (" + level.getKey() + ")")
            .findFirst()
            .orElse("");
    lines.add(
        "importance: "
            + verdict.importance
            + name
            + (verdict.importanceFrom == null
                ? ", the default"
                : ", from " + verdict.importanceFrom));
    if (verdict.modifiedBy != null) {
      lines.add("modifiers:  " + verdict.modifiedBy.modifiers + ", from " + verdict.modifiedBy);
    }
    if (verdict.fairFrom != null) {
      lines.add(
          "fair:       by "
              + Printable.quoted(requireNonNull(verdict.fairFrom.fairBy))
              + ", from "
              + verdict.fairFrom);
    }
    if (verdict.windowFrom != null) {
      lines.add("window:     " + verdict.windowFrom.window + ", from " + verdict.windowFrom);
    }
    if (verdict.guaranteedBy != null) {
      lines.add("guarantee:  " + verdict.guaranteedBy.guarantee + ", from " + verdict.guaranteedBy);
    }
    if (verdict.jmsPriorityFrom != null) {
      lines.add(
          "priority:   "
              + (requireNonNull(verdict.jmsPriorityFrom.setsJmsPriority)
                  ? "set to the importance"
                  : "left as it is")
              + ", from "
              + verdict.jmsPriorityFrom);
    }
    if (verdict.asyncFrom != null) {
      int queue = requireNonNull(verdict.asyncFrom.async);
      lines.add(
          "async:      "
              + (queue == 0 ? "off" : "up to " + queue + " messages")
              + ", from "
              + verdict.asyncFrom);
    }
    if (verdict.shapeFrom != null) {
      lines.add(
          "shape:      "
              + versions(verdict.shapeFrom).stream()
                  .map(chain -> chain.isEmpty() ? "original" : String.join(", ", chain))
                  .collect(Collectors.joining("; or "))
              + ", from "
              + verdict.shapeFrom);
    }
    DropRules drops = verdict.drops;
    addSetting(
        lines,
        "max-delay",
        drops.maxDelayFrom,
        policy -> NANOSECONDS.toMillis(drops.maxDelayNanos) + " ms");
    addSetting(lines, "max-backlog", drops.maxBacklogFrom, policy -> policy.maxBacklog);
    addSetting(lines, "replace", drops.replaceFrom, policy -> policy.replace);
    addSetting(lines, "on-drop", drops.onDropFrom, policy -> policy.onDrop);
    addSetting(
        lines, "target", verdict.targetFrom, policy -> "p99 " + targetMillis(policy) + " ms");
    if (verdict.leaseFrom != null) {
      lines.add("lease:      " + leaseMillis(verdict.leaseFrom) + " ms, from " + verdict.leaseFrom);
    }
    verdict.limitedBy.forEach(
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
    if (verdict.matched.isEmpty()) {
      lines.add("matched:    no policy");
    }
    verdict.matched.forEach(policy -> lines.add("matched:    " + policy));
    return lines;
  }

  Json json() {
    Policy guarantor = verdict.guaranteedBy;
    return new Json()
        .put("mode", snapshot.mode.toString())
        .put("importance", verdict.importance)
        .put(
            "importanceFrom",
            verdict.importanceFrom == null ? null : policy(verdict.importanceFrom))
        .put(
            "guarantee",
            guarantor == null
                ? null
                : new Json()
                    .put("bytesPerSecond", perSecond(guarantor.guarantee))
                    .put("from", policy(guarantor)))
        .put("modifiers", verdict.modifiedBy == null ? null : modifiers(verdict.modifiedBy))
        .put(
            "fair",
            verdict.fairFrom == null
                ? null
                : new Json()
                    .put("by", verdict.fairFrom.fairBy)
                    .put("from", policy(verdict.fairFrom)))
        .put("window", verdict.windowFrom == null ? null : window(verdict.windowFrom))
        .put(
            "limits",
            verdict.limitedBy.stream().map(Explanation::limit).collect(Collectors.toList()))
        .put("link", link == null ? null : pipe(link.dispatch).put("name", link.name))
        .put("capacity", capacity == null ? null : pipe(capacity))
        .put(
            "setJmsPriority",
            setting(verdict.jmsPriorityFrom, "value", policy -> policy.setsJmsPriority))
        .put("async", setting(verdict.asyncFrom, "messages", policy -> policy.async))
        .put("shape", setting(verdict.shapeFrom, "versions", Explanation::versions))
        .put(
            "maxDelay",
            setting(
                verdict.drops.maxDelayFrom,
                "millis",
                policy -> NANOSECONDS.toMillis(verdict.drops.maxDelayNanos)))
        .put("maxBacklog", backlog(verdict.drops.maxBacklogFrom))
        .put(
            "replace",
            setting(
                verdict.drops.replaceFrom, "by", policy -> requireNonNull(policy.replace).property))
        .put(
            "onDrop",
            setting(verdict.drops.onDropFrom, "value", policy -> String.valueOf(policy.onDrop)))
        .put("target", setting(verdict.targetFrom, "p99Millis", Explanation::targetMillis))
        .put("lease", setting(verdict.leaseFrom, "millis", Explanation::leaseMillis))
        .put(
            "send",
            sendCapacity == null ? null : new Json().put("bytesPerSecond", perSecond(sendCapacity)))
        .put("handlers", handlers == 0 ? null : findsHandlers ? "auto" : Integer.valueOf(handlers))
        .put(
            "matched",
            verdict.matched.stream().map(Explanation::policy).collect(Collectors.toList()));
  }

  private static @Nullable Json setting(
      @Nullable Policy from, String key, Function<Policy, @Nullable Object> value) {
    return from == null ? null : new Json().put(key, value.apply(from)).put("from", policy(from));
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

  private static @Nullable Json backlog(@Nullable Policy from) {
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

  private static Json pipe(@Nullable Rate rate) {
    return rate != null && rate.isAuto()
        ? new Json().put("bytesPerSecond", null).put("auto", true)
        : new Json().put("bytesPerSecond", perSecond(rate));
  }

  private static Json modifiers(Policy policy) {
    Modifiers modifiers = requireNonNull(policy.modifiers);
    return new Json()
        .put("archive", modifiers.archive)
        .put("match", modifiers.match)
        .put("from", policy(policy));
  }

  private static Json window(Policy policy) {
    WindowSize size = requireNonNull(policy.window);
    Json json =
        size.isAuto() || size.isOff()
            ? new Json().put("messages", size.toString())
            : new Json().put("messages", size.messages);
    return json.put("from", policy(policy));
  }

  private static Json limit(Policy policy) {
    Limit limit = requireNonNull(policy.limit);
    Json json = new Json();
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

  private static Json policy(Policy policy) {
    return new Json()
        .put("name", policy.name)
        .put("file", policy.place.file)
        .put("line", policy.place.line);
  }

  private static @Nullable Double perSecond(@Nullable Rate rate) {
    return rate == null ? null : Double.valueOf(rate.perSecond);
  }
}
