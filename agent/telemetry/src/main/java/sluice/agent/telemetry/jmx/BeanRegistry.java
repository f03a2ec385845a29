package sluice.agent.telemetry.jmx;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanNotificationInfo;
import javax.management.MBeanServer;
import javax.management.Notification;
import javax.management.ObjectName;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.agent.telemetry.sample.Sampler;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.EnforcementPoint;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.policy.model.PolicySnapshot;

/**
 * Registers one JMX bean for the agent, its overrides, each policy, each link and each subscriber
 * cap. One thread changes them.
 */
public final class BeanRegistry {
  public static final String AGENT = "sluice:type=Agent";

  /** A console reads attributes one by one, so they share a sample for this long. */
  private static final long FRESH_MILLIS = 500;

  private static final String SIGNAL = "sluice.";

  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
  private final Sampler sampler;
  private final Set<String> registered = new HashSet<>();
  private volatile @Nullable Reading latest;

  private final PlainBean agent;
  private final PlainBean overrides;
  private long announced;

  public BeanRegistry(Sampler sampler, AgentHealth health) {
    this.overrides = OverridesBean.of(health);
    this.sampler = sampler;
    this.agent = agent();
  }

  /** Follows the policy file. */
  public void update(PolicySnapshot file, Set<JvmRole> sides) throws JMException {
    Map<String, Supplier<PlainBean>> wanted = new LinkedHashMap<>();
    wanted.put(OverridesBean.NAME, () -> overrides);
    wanted.put(AGENT, () -> agent);
    List<String> policies = new ArrayList<>();
    file.withObserved().policies.forEach(policy -> policies.add(policy.name));
    policies.add(PolicyMetrics.UNMATCHED);
    for (JvmRole side : sides) {
      for (String name : policies) {
        wanted.put(beanName("Policy,side=" + side, name), () -> policy(side, name));
      }
    }
    if (sides.contains(JvmRole.BROKER)) {
      file.caps.forEach(cap -> wanted.put(beanName("Cap", cap.name), () -> cap(cap.name)));
      String noLink = EnforcementPoint.DISPATCH.reportName();
      wanted.put(beanName("Link", noLink), () -> link(noLink));
      file.links.forEach(link -> wanted.put(beanName("Link", link.name), () -> link(link.name)));
    }
    retain(wanted.keySet());
    for (Map.Entry<String, Supplier<PlainBean>> bean : wanted.entrySet()) {
      if (!registered.contains(bean.getKey())) {
        server.registerMBean(bean.getValue().get(), new ObjectName(bean.getKey()));
        registered.add(bean.getKey());
      }
    }
  }

  /** Sends a notification for each signal that is new among the decisions. */
  public void announce(List<Row> decisions) {
    for (Row decision : decisions) {
      String type = SIGNAL + decision.text("type");
      if (decision.number("number") > announced && signals().contains(type)) {
        announced = decision.number("number");
        Notification signal =
            new Notification(type, agent, announced, decision.number("at"), decision.text("text"));
        signal.setUserData(decision.decimal("value") > 0);
        agent.sendNotification(signal);
      }
    }
  }

  public void close() throws JMException {
    retain(Collections.emptySet());
  }

  private void retain(Set<String> names) throws JMException {
    for (String name : new ArrayList<>(registered)) {
      if (!names.contains(name)
          && registered.remove(name)
          && server.isRegistered(new ObjectName(name))) {
        server.unregisterMBean(new ObjectName(name));
      }
    }
  }

  private PlainBean agent() {
    Supplier<Row> status = () -> sampler.status().one(RowKind.STATUS);
    return new PlainBean(
            "Sluice in this JVM",
            new MBeanNotificationInfo(
                signals().toArray(new String[0]),
                Notification.class.getName(),
                "A signal has begun or ended; the user data says which."))
        .flag(
            "Working",
            "Whether a provider is hooked, a policy is in force and nothing has just failed open.",
            () -> status.get().is("working"))
        .text("PolicyFile", "The file that is followed.", () -> status.get().text("file"))
        .text(
            "Mode",
            "That of the policy in force; empty if none is.",
            () -> status.get().text("mode"))
        .flag(
            "PolicyRejected",
            "Whether the file on disk cannot be used.",
            () -> status.get().is("rejected"))
        .text(
            "LastError",
            "The latest that is not mended; else empty.",
            () -> status.get().text("last-error"))
        .number(
            "Faults",
            "How often traffic passed unmanaged because of a fault.",
            () -> status.get().number("faults"))
        .attribute(
            "Providers",
            String[].class,
            "The brokers and clients that are hooked.",
            () -> names(sampler.status().all(RowKind.PROVIDER)))
        .attribute(
            "NeverMatched",
            String[].class,
            "The policies that have matched no message.",
            () -> names(sampler.status().unmatched()))
        .text("Release", "Sluice's version.", () -> status.get().text("release"))
        .attribute(
            "NoEffect",
            String[].class,
            "The settings of the file that do nothing in this JVM.",
            () ->
                sampler.status().all(RowKind.NOTICE).stream()
                    .map(row -> row.text("text"))
                    .toArray(String[]::new))
        .query(
            "status",
            "Health and counts, in the format of the logs.",
            () -> SampleWriter.of(sampler.status()))
        .query(
            "sample",
            "All figures since the start, in the format of the logs.",
            () -> SampleWriter.of(sampler.everything()));
  }

  private PlainBean policy(JvmRole side, String name) {
    Row blank = new Row(RowKind.POLICY).put("side", side).put("name", name);
    Supplier<Row> row = () -> reading().rows.getOrDefault(blank.identity(), blank);
    PlainBean bean =
        new PlainBean("One policy, since Sluice started")
            .number("Waiting", "Messages that wait now.", () -> row.get().number("waiting"))
            .attribute(
                "JitterMillis",
                Double.class,
                "Jitter at the consumers, as in RFC 3550.",
                () -> row.get().number("jitter") / 1e6);
    for (CounterKind count : CounterKind.values()) {
      bean.number(camelCase(count.key), count.meaning, () -> row.get().count(count));
    }
    for (TimerKind stage : TimerKind.values()) {
      for (int percentile : new int[] {50, 99}) {
        bean.attribute(
            camelCase(stage.key) + "P" + percentile + "Millis",
            Double.class,
            "0 if no message was timed in that stage.",
            () -> {
              Histogram nanos = reading().sample.timed(blank, stage);
              return nanos == null ? 0 : nanos.getValueAtPercentile(percentile) / 1e6;
            });
      }
    }
    return bean;
  }

  private PlainBean link(String name) {
    return new PlainBean("One link, or in brackets the consumers on none, since Sluice started")
        .number(
            "Delivered",
            CounterKind.DELIVERED.meaning,
            () -> sum(RowKind.CLASS, name, Row::messages))
        .number(
            "DeliveredBytes",
            CounterKind.DELIVERED_BYTES.meaning,
            () -> sum(RowKind.CLASS, name, Row::bytes))
        .number("RateBytesPerSecond", "0 if it is unlimited.", total(RowKind.PIPE, name, "rate"));
  }

  private PlainBean cap(String name) {

    return new PlainBean("One entry of subscribers")
        .number("Cap", "The cap in force.", total(RowKind.CAP, name, "cap"))
        .number(
            "Subscribers", "Those that count towards it.", total(RowKind.CAP, name, "subscribers"))
        .number(
            "Refused",
            "Attempts to subscribe that it refused.",
            total(RowKind.CAP, name, "turned-away"))
        .number(
            "Forecast",
            "The highest demand that is expected within the horizon.",
            total(RowKind.CAP, name, "forecast"))
        .flag(
            "ScaleOut",
            "Whether that passes the cap.",
            () -> sum(RowKind.CAP, name, row -> row.is("scale-out") ? 1 : 0) > 0);
  }

  private static String beanName(String type, String name) {
    return "sluice:type=" + type + ",name=" + ObjectName.quote(name);
  }

  private static List<String> signals() {
    return Stream.of(Adjustment.Type.values())
        .filter(Adjustment.Type::isSignal)
        .map(type -> SIGNAL + type.key)
        .collect(Collectors.toList());
  }

  private Supplier<Long> total(RowKind kind, String name, String key) {
    return () -> sum(kind, name, row -> row.number(key));
  }

  private long sum(RowKind kind, String name, ToLongFunction<Row> figure) {
    return reading().sample.all(kind).stream()
        .filter(row -> row.name().equals(name))
        .mapToLong(figure)
        .sum();
  }

  private Reading reading() {
    Reading known = latest;
    if (known == null || sampler.nowMillis() - known.sample.endMillis > FRESH_MILLIS) {
      known = new Reading(sampler.everything());
      latest = known;
    }
    return known;
  }

  private static String[] names(List<Row> rows) {
    return rows.stream().map(Row::name).toArray(String[]::new);
  }

  private static String camelCase(String key) {
    return Stream.of(key.split("-", -1))
        .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
        .collect(Collectors.joining());
  }

  private static final class Reading {
    final Sample sample;
    final Map<List<String>, Row> rows = new HashMap<>();

    Reading(Sample sample) {
      this.sample = sample;
      sample.all(RowKind.POLICY).forEach(row -> rows.put(row.identity(), row));
    }
  }
}
