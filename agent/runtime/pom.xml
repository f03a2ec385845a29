<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>agent-runtime</artifactId>
  <description>Starts enforcement in a JVM, keeps its policy current, and runs the shapers</description>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>agent-bootstrap</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>agent-telemetry</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>shaping</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
