package sluice.agent;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SLUICE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("sluice");

  @Test
  void theArrowsRunFromAgentToEnforcementToPolicy() {
    noClasses()
        .that()
        .resideInAPackage("sluice.policy..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("sluice.enforcement..", "sluice.controller..", "sluice.agent..")
        .check(SLUICE);
    noClasses()
        .that()
        .resideInAPackage("sluice.enforcement..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("sluice.agent..", "sluice.controller..", "sluice.policy.parser..")
        .check(SLUICE);
    noClasses()
        .that()
        .resideInAPackage("sluice.controller..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("sluice.agent..", "sluice.policy.parser..")
        .check(SLUICE);
    noClasses()
        .that()
        .resideInAPackage("sluice.shaping..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "sluice.policy..", "sluice.enforcement..", "sluice.controller..", "sluice.agent..")
        .check(SLUICE);
    SlicesRuleDefinition.slices().matching("sluice.(**)").should().beFreeOfCycles().check(SLUICE);
  }

  @Test
  void onlyAnAdapterKnowsAProviderAndOnlyOneKnowsJms() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..adapter..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.activemq..", "org.apache.qpid..", "..adapter..")
        .check(SLUICE);
    noClasses()
        .that()
        .resideOutsideOfPackage("..jms.adapter..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("javax.jms..")
        .check(SLUICE);
    noClasses().should().dependOnClassesThat().resideInAPackage("jakarta.jms..").check(SLUICE);
  }

  @Test
  void anAdapterSeesOnlyTheSpiAndTheInstrumentation() {
    for (String adapter : List.of("classic", "artemis", "qpid", "jms")) {
      String own = "sluice.agent." + adapter + "..";
      noClasses()
          .that()
          .resideInAPackage(own)
          .should()
          .dependOnClassesThat(
              resideInAPackage("sluice..")
                  .and(
                      resideOutsideOfPackages(
                          own,
                          "sluice.spi..",
                          "sluice.agent.instrument..",
                          "sluice.agent.reflect..")))
          .check(SLUICE);
    }
    classes()
        .that()
        .resideInAPackage("sluice.spi..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("java..", "sluice.spi..", "org.jspecify..")
        .check(SLUICE);
  }

  @Test
  void onlyTheBootstrapAndTheAdaptersHaveStaticVariables() {
    fields()
        .that()
        .areStatic()
        .and()
        .doNotHaveModifier(JavaModifier.SYNTHETIC)
        .and()
        .areDeclaredInClassesThat()
        .resideOutsideOfPackages("..bootstrap", "..adapter..")
        .and()
        .areDeclaredInClassesThat()
        .doNotHaveSimpleName("HookDispatcher")
        .should()
        .beFinal()
        .check(SLUICE);
  }

  @Test
  void theBootstrapNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage("..bootstrap")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("java..", "..bootstrap", "org.jspecify..")
        .check(SLUICE);
  }

  @Test
  void nothingTouchesWhatAHostMayWantToConfigureFirst() {
    // That one logs only once the host has started its log manager.
    noClasses()
        .that()
        .haveNameNotMatching(".*[.]logging[.]JavaLogging")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.util.logging..", "org.slf4j..")
        .check(SLUICE);
    // These load only when a shaper or a condition needs them, or once a provider has started.
    noClasses()
        .that()
        .resideOutsideOfPackage("..shaping.image")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("javax.imageio..", "java.awt..")
        .check(SLUICE);
    noClasses()
        .that()
        .haveNameNotMatching(".*[.]sensor[.](JvmLoad|JmxAttribute)")
        .and()
        .resideOutsideOfPackages("..telemetry..", "..cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("javax.management..", "java.lang.management..")
        .check(SLUICE);
  }
}
