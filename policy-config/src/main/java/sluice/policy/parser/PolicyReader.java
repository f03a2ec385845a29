package sluice.policy.parser;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.NamePattern;
import sluice.policy.match.When;
import sluice.policy.model.Capacity;
import sluice.policy.model.Condition;
import sluice.policy.model.FieldPath;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Importance;
import sluice.policy.model.Link;
import sluice.policy.model.Metric;
import sluice.policy.model.Mode;
import sluice.policy.model.Peers;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.policy.model.ReportSettings;
import sluice.policy.model.SchedulingSettings;
import sluice.policy.model.SourceLocation;
import sluice.policy.model.SubscriberCap;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/**
 * Parses and validates a policy file, and the files that it includes, into an immutable snapshot.
 */
public final class PolicyReader {
  private static final int MAX_POLICIES = 10_000;
  private static final int MAX_INCLUDES = 1000;
  private static final int MAX_CONDITIONS = 100;
  private static final int MAX_FIELDS = 100;
  private static final int MAX_LINKS = 10_000;

  private final Path mainFile;
  private final Function<Path, FileContent> files;
  private final Variables variables;
  private final PolicyOutline outline;
  private final ShapeReader shapes;
  private final ParseMemoryLimit memoryLimit = new ParseMemoryLimit();
  private final List<Policy> policies = new ArrayList<>();
  private Mode mode = Mode.ENFORCE;

  private PolicyReader(
      Path mainFile,
      Function<Path, FileContent> files,
      Variables variables,
      PolicyOutline outline) {
    this.variables = variables;
    this.outline = outline;
    this.mainFile = mainFile;
    this.files = files;
    this.shapes = new ShapeReader(mainFile, this::stylesheet);
  }

  /**
   * Reads a policy file from disk.
   *
   * @throws PolicyException if anything in the files is wrong
   */
  public static PolicySnapshot read(Path file) {
    return read(file, FileContent::read);
  }

  /** Reads a policy file, asking {@code files} for the content of each file that it needs. */
  public static PolicySnapshot read(Path file, Function<Path, FileContent> files) {
    return read(file, files, Variables.OF_THIS_JVM, new PolicyOutline());
  }

  /** As the other {@code read}, with those variables. It also fills in the outline. */
  public static PolicySnapshot read(
      Path file, Function<Path, FileContent> files, Variables variables, PolicyOutline outline) {
    return new PolicyReader(file, files, variables, outline).snapshot();
  }

  private PolicySnapshot snapshot() {
    YamlSection file =
        new YamlSection(
            open(mainFile, null),
            "version mode capacity links peers scheduling groups fields types shapers conditions policies include subscribers fleet report");
    file.forEach((key, value) -> outline.addKey(key, key.equals("policies") ? 0 : value.hash()));
    file.ifPresent("version", PolicyReader::checkVersion);
    mode = file.readOr(Mode.ENFORCE, "mode", SettingReader::mode);
    ReportSettings report =
        file.readOr(ReportSettings.NONE, "report", value -> ReportReader.read(value, mainFile));
    Capacity capacity = file.readOr(Capacity.UNLIMITED, "capacity", SettingReader::capacity);
    SchedulingSettings scheduling =
        file.readOr(SchedulingSettings.DEFAULT, "scheduling", SettingReader::scheduling);
    file.ifPresent("links", all -> checkCount(all, MAX_LINKS, "links"));
    Map<String, Link> links = file.named("links", PolicyReader::link);
    List<When> peers =
        file.readOr(Collections.emptyList(), "peers", list -> list.each(PolicyReader::peer));
    Map<String, List<NamePattern>> groups =
        file.named("groups", group -> group.each(member -> WhenReader.pattern(member, false)));
    file.ifPresent("fields", all -> checkCount(all, MAX_FIELDS, "fields"));
    Map<String, FieldPath> fields = file.named("fields", FieldReader::read);
    file.ifPresent("shapers", all -> all.namedEntries().forEach(shapes::define));
    file.ifPresent("conditions", all -> checkCount(all, MAX_CONDITIONS, "conditions"));
    Map<String, Condition> conditions =
        file.named("conditions", entry -> ConditionReader.read(entry, capacity, links));
    WhenReader forTypes = WhenReader.forTypes(links.keySet(), conditions.keySet());
    WhenReader whens = forTypes.withTypes(file.named("types", forTypes::read));
    file.ifPresent("policies", list -> list.items().forEach(item -> add(item, whens, null)));
    file.ifPresent("include", list -> includeAll(list, whens));

    List<SubscriberCap> caps =
        file.readOr(Collections.emptyList(), "subscribers", list -> CapReader.read(list, whens));
    conditions.values().forEach(condition -> checkForecast(condition, caps));
    checkGuarantees(capacity.dispatch, "capacity.dispatch", PolicyReader::isForDispatch);
    checkGuarantees(capacity.ingress, "capacity.ingress", Policy::namesPublishing);
    checkGuarantees(capacity.send, "capacity.send", Policy::namesPublishing);
    for (Link link : links.values()) {
      checkGuarantees(
          link.dispatch,
          "the dispatch of link " + Printable.quoted(link.name),
          policy -> isForDispatch(policy) && policy.when.isConfinedTo(link.name));
    }
    BudgetReader budgets = new BudgetReader(capacity, links, scheduling, policies);
    FleetSettings fleet = file.read("fleet", value -> FleetReader.read(value, mainFile, budgets));
    if (fleet == null) {
      budgets.requireFleet(Collections.emptySet());
    }
    return new PolicySnapshot(
            capacity,
            links.values(),
            new Peers(peers, fleet),
            scheduling,
            groups,
            fields,
            conditions.values(),
            caps,
            policies)
        .in(mode, report, fleet);
  }

  private YamlValue open(Path path, @Nullable YamlValue includedBy) {
    FileContent content = files.apply(path);
    String failure = content.failure();
    if (failure == null) {
      memoryLimit.addFile(
          content,
          includedBy == null
              ? new SourceLocation(path.toString(), 0)
              : includedBy.sourceLocation());
      return new YamlFile(path.toString(), content.text(), memoryLimit, variables).root();
    }
    throw includedBy == null
        ? new PolicyException(new SourceLocation(path.toString(), 0), failure)
        : includedBy.error("cannot include " + path + ": " + failure);
  }

  private FileContent stylesheet(Path path) {
    FileContent content = files.apply(path);
    outline.addKey("shapers", content.checksum());
    return content;
  }

  private void includeAll(YamlValue list, WhenReader whens) {
    List<YamlValue> entries = list.items();
    if (entries.size() > MAX_INCLUDES) {
      throw list.error("at most " + MAX_INCLUDES + " files can be included");
    }
    for (YamlValue entry : entries) {
      YamlValue path = entry;
      Bounds bounds = new Bounds(When.ALWAYS, Importance.HIGHEST);
      if (entry.isMapping()) {
        YamlSection section = new YamlSection(entry, "path scope max-importance");
        path = section.require("path");
        bounds =
            new Bounds(
                section.readOr(When.ALWAYS, "scope", whens::read).asScope(),
                section.parseOr(Importance.HIGHEST, "max-importance", SettingReader::level));
      }
      include(open(path.as(mainFile::resolveSibling), path), whens, bounds);
    }
  }

  private void include(YamlValue root, WhenReader whens, Bounds bounds) {
    root.entries(Spelling::fold)
        .forEach(
            (key, value) -> {
              if (!key.equals("policies") && !key.equals("version")) {
                throw value.error(
                    "an included file holds 'policies' only, not " + Printable.quoted(value.key));
              }
            });
    YamlSection file = new YamlSection(root, "version policies");
    file.ifPresent("version", PolicyReader::checkVersion);
    file.require("policies").items().forEach(item -> add(item, whens, bounds));
  }

  private void add(YamlValue entry, WhenReader whens, @Nullable Bounds bounds) {
    if (policies.size() == MAX_POLICIES) {
      throw entry.error("there are more than " + MAX_POLICIES + " policies");
    }
    YamlSection section =
        new YamlSection(
            entry,
            "name when importance precedence limit guarantee fair pause retry breaker window modifiers set-jms-priority async lease max-delay max-backlog replace on-drop shape target mode");
    When when =
        section
            .readOr(When.ALWAYS, "when", whens::read)
            .and(bounds == null ? When.ALWAYS : bounds.scope);
    entry.charge(when.boundBytes());
    if (bounds != null) {
      section.refuse(
          "guarantee", "an included file cannot set 'guarantee'; move it to the main file");
    }
    Set<Operation> named = when.operations();
    if (!when.isForSubscribers()) {

      section.refuseEach("window lease target", SettingReader.FOR_SUBSCRIBERS);
    }
    if (!named.isEmpty() && named.stream().allMatch(Operation::isDispatch)) {
      section.refuse(
          "modifiers", "'modifiers' are for publications; remove 'operation' or make it publish");
      section.refuseEach("set-jms-priority async", SettingReader.FOR_SENDS);
    }
    Policy.Draft policy = new Policy.Draft(entry.sourceLocation(), when);
    policy.name = section.read("name", YamlValue::text);
    policy.included = bounds != null;
    policy.maxImportance = bounds == null ? Importance.HIGHEST : bounds.maxImportance;
    policy.precedence =
        section.readOr(
            0, "precedence", value -> value.wholeNumber(Integer.MIN_VALUE, Integer.MAX_VALUE));
    policy.importance = section.read("importance", SettingReader::importance);
    policy.limit = section.read("limit", value -> LimitReader.read(value, named));
    WorkQueueReader.read(section, when, policy);
    policy.window = section.read("window", SettingReader::window);
    policy.modifiers = section.read("modifiers", SettingReader::modifiers);
    policy.setsJmsPriority = section.read("set-jms-priority", SettingReader::flag);
    policy.async = section.read("async", SettingReader::async);
    policy.leaseNanos = section.read("lease", SettingReader::leaseNanos);
    policy.shape = section.read("shape", value -> shapes.versions(value, when));
    policy.targetNanos = section.read("target", SettingReader::targetNanos);
    DropReader.read(section, when, policy);
    Mode own = section.readOr(Mode.ENFORCE, "mode", SettingReader::mode);
    policy.observed = own.atMost(mode) == Mode.OBSERVE;
    if (own != Mode.OFF) {
      Policy finished = policy.finish();
      policies.add(finished);
      outline.addPolicy(finished, entry.hash());
    }
  }

  private static boolean isForDispatch(Policy policy) {
    return !policy.namesPublishing()
        || policy.when.operations().stream().anyMatch(Operation::isDispatch);
  }

  private void checkGuarantees(
      @Nullable Rate capacityRate, String capacityName, Predicate<Policy> drawsOnIt) {
    double total = 0;
    for (Policy policy : policies) {
      if (capacityRate != null && policy.guarantee != null && drawsOnIt.test(policy)) {
        total += policy.guarantee.perSecond;
        if (total > capacityRate.perSecond) {
          throw new PolicyException(
              policy.location,
              "with this policy the guarantees add up to "
                  + new Rate(Rate.Unit.BYTES, total, 0)
                  + ", more than "
                  + capacityName
                  + " ("
                  + capacityRate
                  + ")");
        }
      }
    }
  }

  private static Link link(YamlValue value) {
    YamlSection section = new YamlSection(value, "when dispatch");
    return new Link(
        value.key,
        value.sourceLocation(),
        section.readOr(When.ALWAYS, "when", WhenReader.forLinks()::read),
        section.read("dispatch", SettingReader::dispatch));
  }

  private static When peer(YamlValue value) {
    if (!value.isMapping() || value.namedEntries().isEmpty()) {
      throw value.error(
          "say how another broker is known, as in 'peers: {user: bridge}' or 'peers: {remote: 192.0.2.0/24}'");
    }
    When when = WhenReader.forLinks().read(value);
    if (!when.requires(Arrays.asList("user", "group", "remote", "port"))) {
      throw value.error(
          "any client could claim that; name a peer by 'user', 'group', 'remote' or 'port'");
    }
    return when;
  }

  private static void checkCount(YamlValue all, int most, String what) {
    if (all.namedEntries().size() > most) {
      throw all.error("there are more than " + most + " " + what);
    }
  }

  private static void checkForecast(Condition condition, List<SubscriberCap> caps) {
    if (condition.metric != null
        && condition.metric.kind == Metric.Kind.SCALE_OUT
        && caps.stream().allMatch(cap -> cap.control == null)) {
      throw new PolicyException(
          condition.location,
          "scale-out needs a forecast; give an entry of 'subscribers' a 'control'");
    }
  }

  private static void checkVersion(YamlValue version) {
    if (!version.text().matches("1(\\.0)?")) {
      throw version.error(
          "this Sluice reads format version 1, not " + Printable.quoted(version.text()));
    }
  }

  /** The scope and the highest importance that the main file allows an included one. */
  private static final class Bounds {
    final When scope;
    final int maxImportance;

    Bounds(When scope, int maxImportance) {
      this.scope = scope;
      this.maxImportance = maxImportance;
    }
  }
}
