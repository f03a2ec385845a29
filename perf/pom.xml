<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>sluice</groupId>
    <artifactId>sluice</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>perf</artifactId>
  <description>End-to-end benchmarks beside the stock broker, and the demo</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <perf.skip>true</perf.skip>
    <perf.arguments/>
    <bench>all</bench>
    <broker>CLASSIC_6</broker>
    <broker.java/>
  </properties>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>integration-tests</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${perf.skip}</skip>
              <executable>${java.home}/bin/java</executable>
              <arguments>
                <argument>-Dsluice.jar=${agent.jar}</argument>
                <argument>-Dorg.slf4j.simpleLogger.defaultLogLevel=off</argument>
                <argument>-Dsluice.brokers=${project.basedir}/../integration-tests/target/brokers</argument>
                <argument>-Dsluice.broker=${broker}</argument>
                <argument>-Dsluice.javaHome=${broker.java}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>sluice.perf.Main</argument>
                <argument>${perf.arguments}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>demo</id>
      <properties>
        <perf.arguments>demo</perf.arguments>
        <perf.skip>false</perf.skip>
      </properties>
    </profile>
    <profile>
      <id>bench</id>
      <properties>
        <perf.arguments>${bench}</perf.arguments>
        <perf.skip>false</perf.skip>
      </properties>
    </profile>
  </profiles>
</project>
