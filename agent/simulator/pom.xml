<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>agent-simulator</artifactId>
  <description>Predicts the delay of a load by running the real enforcement on a simulated clock</description>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>agent-telemetry</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
