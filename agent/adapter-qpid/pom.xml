<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>agent-adapter-qpid</artifactId>
  <description>The adapter for Qpid Broker-J</description>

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
    <!-- The oldest supported release, so that the adapter uses nothing newer. -->
    <dependency>
      <groupId>org.apache.qpid</groupId>
      <artifactId>qpid-broker-core</artifactId>
      <version>${qpid.oldest.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.qpid</groupId>
      <artifactId>qpid-broker-plugins-amqp-1-0-protocol</artifactId>
      <version>${qpid.oldest.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
