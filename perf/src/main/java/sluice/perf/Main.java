package sluice.perf;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import sluice.perf.benchmark.AgreementBenchmark;
import sluice.perf.benchmark.AllocationBenchmark;
import sluice.perf.benchmark.AutoRateBenchmark;
import sluice.perf.benchmark.BacklogBenchmark;
import sluice.perf.benchmark.BudgetBenchmark;
import sluice.perf.benchmark.CapBenchmark;
import sluice.perf.benchmark.ChurnBenchmark;
import sluice.perf.benchmark.ClusterBenchmark;
import sluice.perf.benchmark.ClusterHopBenchmark;
import sluice.perf.benchmark.CrowdBenchmark;
import sluice.perf.benchmark.DeadlinesBenchmark;
import sluice.perf.benchmark.DeepQueueBenchmark;
import sluice.perf.benchmark.DoctorBenchmark;
import sluice.perf.benchmark.FieldCasesBenchmark;
import sluice.perf.benchmark.FleetBenchmark;
import sluice.perf.benchmark.FleetWorkBenchmark;
import sluice.perf.benchmark.FreshnessBenchmark;
import sluice.perf.benchmark.HandlersBenchmark;
import sluice.perf.benchmark.IdleBenchmark;
import sluice.perf.benchmark.IngressBenchmark;
import sluice.perf.benchmark.MillionBenchmark;
import sluice.perf.benchmark.NetworkBenchmark;
import sluice.perf.benchmark.OldReleasesBenchmark;
import sluice.perf.benchmark.PacingBenchmark;
import sluice.perf.benchmark.PlanBenchmark;
import sluice.perf.benchmark.QpidLinkBenchmark;
import sluice.perf.benchmark.SendBenchmark;
import sluice.perf.benchmark.ServersBenchmark;
import sluice.perf.benchmark.ShapingBenchmark;
import sluice.perf.benchmark.SharesBenchmark;
import sluice.perf.benchmark.SpringContainerBenchmark;
import sluice.perf.benchmark.StartUpBenchmark;
import sluice.perf.benchmark.TargetBenchmark;
import sluice.perf.benchmark.ThinLinkBenchmark;
import sluice.perf.benchmark.VersionsBenchmark;
import sluice.perf.benchmark.WorkQueueBenchmark;
import sluice.perf.demo.NoisyTenantDemo;
import sluice.perf.demo.RescueDemo;
import sluice.perf.micro.Micro;
import sluice.testbed.Threads;

/** Runs the demo, or the benchmarks named in its argument, separated by commas. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, Threads.Work> benchmarks = new LinkedHashMap<>();
    benchmarks.put("thin-link", () -> ThinLinkBenchmark.fill(ThinLinkBenchmark.table()).print());
    benchmarks.put("qpid-link", QpidLinkBenchmark::run);
    benchmarks.put("old-releases", OldReleasesBenchmark::run);
    benchmarks.put("doctor", DoctorBenchmark::run);
    benchmarks.put("doctor-healthy", DoctorBenchmark::runHealthy);
    benchmarks.put("shares", SharesBenchmark::run);
    benchmarks.put("batches", BacklogBenchmark::runWithBatches);
    benchmarks.put("no-work", BacklogBenchmark::runWithoutWork);
    benchmarks.put("work-queue", WorkQueueBenchmark::run);
    benchmarks.put("deep-tenants", DeepQueueBenchmark::runWithTwoTenants);
    benchmarks.put("deep-keys", DeepQueueBenchmark::runWithManyKeys);
    benchmarks.put("cases", FieldCasesBenchmark::run);
    benchmarks.put("cluster-hop", ClusterHopBenchmark::run);
    benchmarks.put("cluster-link", ClusterBenchmark::runOnThinLink);
    benchmarks.put("cluster-backlog", ClusterBenchmark::runWithBacklog);
    benchmarks.put("fleet-limit", FleetWorkBenchmark::runWithLimit);
    benchmarks.put("fleet-workers", FleetWorkBenchmark::runWithUnequalWorkers);
    benchmarks.put("network", NetworkBenchmark::run);
    benchmarks.put("ingress", IngressBenchmark::run);
    benchmarks.put("handlers", HandlersBenchmark::runStrict);
    benchmarks.put("handler-shares", HandlersBenchmark::runWeighted);
    benchmarks.put("spring", SpringContainerBenchmark::run);
    benchmarks.put("servers", ServersBenchmark::run);
    benchmarks.put("send", SendBenchmark::run);
    benchmarks.put("freshness", FreshnessBenchmark::run);
    benchmarks.put("stuck", FreshnessBenchmark::runWithStuckSubscriber);
    benchmarks.put("shaping", ShapingBenchmark::run);
    benchmarks.put("versions", VersionsBenchmark::run);
    benchmarks.put("deadlines", DeadlinesBenchmark::run);
    benchmarks.put("agreement", AgreementBenchmark::run);
    benchmarks.put("allocation", AllocationBenchmark::run);
    benchmarks.put("cap", CapBenchmark::run);
    benchmarks.put("auto", AutoRateBenchmark::runOnThinLink);
    benchmarks.put("auto-fit", AutoRateBenchmark::runWithFit);
    benchmarks.put("auto-uncongested", AutoRateBenchmark::runUncongested);
    benchmarks.put("target", TargetBenchmark::run);
    benchmarks.put("fleet", FleetBenchmark::run);
    benchmarks.put("budget", BudgetBenchmark::run);
    benchmarks.put("start-up", StartUpBenchmark::run);
    benchmarks.put("micro", Micro::run);
    benchmarks.put("idle", IdleBenchmark::run);
    benchmarks.put("crowd", CrowdBenchmark::run);
    benchmarks.put("million", MillionBenchmark::run);
    benchmarks.put("pacing", PacingBenchmark::run);
    benchmarks.put("plan", PlanBenchmark::run);
    benchmarks.put("ten-minutes", ThinLinkBenchmark::runForTenMinutes);
    benchmarks.put("churn", ChurnBenchmark::run);
    Manual.tables().forEach(name -> benchmarks.put(name, () -> Manual.write(name)));
    benchmarks.put("manual", Manual::writeAll);
    benchmarks.put(
        "demo",
        () -> {
          NoisyTenantDemo.run();
          RescueDemo.run();
          System.out.println("The agent is agent/target/sluice-agent.jar.");
        });
    List<String> names = List.of(arguments[0].split(",", -1));
    if (!benchmarks.keySet().containsAll(names)) {
      System.err.println("Choose some of " + benchmarks.keySet());
      System.exit(2);
    }
    for (String name : names) {
      requireNonNull(benchmarks.get(name)).run();
    }
    System.exit(0);
  }
}
