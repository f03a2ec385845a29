<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>controller</artifactId>
  <description>Signals to decisions: conditions, control loops, link health, plans and budgets</description>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>enforcement</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.hipparchus</groupId>
      <artifactId>hipparchus-stat</artifactId>
      <version>4.0.3</version>
    </dependency>
  </dependencies>
</project>
