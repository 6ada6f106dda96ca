<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ebbnet</groupId>
    <artifactId>ebbnet-scala-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../scala</relativePath>
  </parent>
  <artifactId>ebbnet-scala_3</artifactId>
  <name>Ebbnet for Scala 3</name>

  <properties>
    <scala.version>3.3.7</scala.version>
    <ebbnet.scala.lint>-Wunused:imports,privates,locals</ebbnet.scala.lint>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala3-library_3</artifactId>
      <version>${scala.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
