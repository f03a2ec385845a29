<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>controller-core</artifactId>
  <description>Sensors, conditions and the control loops of one JVM</description>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>enforcement-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
