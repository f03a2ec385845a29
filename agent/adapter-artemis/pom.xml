<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>agent-adapter-artemis</artifactId>
  <description>The adapter for Artemis</description>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>agent-instrument</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>enforcement-spi</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The adapter uses nothing newer. Its package backport stands in for what older releases lack. -->
    <dependency>
      <groupId>org.apache.activemq</groupId>
      <artifactId>artemis-server</artifactId>
      <version>${artemis.oldest.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
