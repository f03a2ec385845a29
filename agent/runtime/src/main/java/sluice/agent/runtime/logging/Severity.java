package sluice.agent.runtime.logging;

/** How much a line matters. Each is named as SLF4J and Log4j name that level. */
public enum Severity {
  INFO,
  WARN,
  ERROR
}
