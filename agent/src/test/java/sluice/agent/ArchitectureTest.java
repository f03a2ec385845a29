package sluice.agent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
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
        .resideInAnyPackage("org.apache.activemq..", "..adapter..")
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
    noClasses()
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
