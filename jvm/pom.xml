<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.ebbnet</groupId>
  <artifactId>ebbnet-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Ebbnet for the JVM</name>

  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>java</module>
    <module>generator</module>
    <module>scala</module>
    <module>scala-2.13</module>
    <module>scala-3</module>
    <module>djl-tests</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>11</maven.compiler.release>
    <!-- Every module's folder is directly under this one. -->
    <ebbnet.root>${project.basedir}/../..</ebbnet.root>
    <!-- CMake's build folder, and whether `make jni` has brought it up to date already. -->
    <ebbnet.build>${ebbnet.root}/build</ebbnet.build>
    <ebbnet.built>false</ebbnet.built>
    <ebbnet.werror>false</ebbnet.werror>
    <ebbnet.test.options>-Xcheck:jni -XX:TieredStopAtLevel=1</ebbnet.test.options>
    <!-- Without this, JDK 24 and later warn of native code. JDK 11 needs it to be empty. -->
    <ebbnet.test.access>--enable-native-access=ALL-UNNAMED</ebbnet.test.access>
    <junit.version>5.14.5</junit.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <showWarnings>true</showWarnings>
            <failOnWarning>${ebbnet.werror}</failOnWarning>
            <compilerArgs>
              <arg>-Xlint:all,-try,-processing</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <argLine>${ebbnet.test.options} ${ebbnet.test.access}</argLine>
            <forkedProcessTimeoutInSeconds>600</forkedProcessTimeoutInSeconds>
            <systemPropertyVariables>
              <ebbnet.root>${ebbnet.root}</ebbnet.root>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.5.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>1.28.0</version>
                <reflowLongStrings>true</reflowLongStrings>
              </googleJavaFormat>
              <removeUnusedImports/>
            </java>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-checkstyle-plugin</artifactId>
          <version>3.6.0</version>
          <configuration>
            <configLocation>checkstyle.xml</configLocation>
            <includeTestSourceDirectory>true</includeTestSourceDirectory>
            <includeResources>false</includeResources>
            <includeTestResources>false</includeTestResources>
          </configuration>
          <dependencies>
            <dependency>
              <groupId>com.puppycrawl.tools</groupId>
              <artifactId>checkstyle</artifactId>
              <version>12.3.1</version>
            </dependency>
          </dependencies>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- -Debbnet.other.jdk=FOLDER runs the tests once more, on that JDK. -->
      <id>other-jdk</id>
      <activation>
        <property>
          <name>ebbnet.other.jdk</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>other-jdk</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <jvm>${ebbnet.other.jdk}/bin/java</jvm>
                  <reportNameSuffix>other-jdk</reportNameSuffix>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
