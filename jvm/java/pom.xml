<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ebbnet</groupId>
    <artifactId>ebbnet-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>ebbnet</artifactId>
  <name>Ebbnet for Java</name>

  <build>
    <resources>
      <resource>
        <directory>${ebbnet.build}/jni</directory>
        <targetPath>org/ebbnet/native/linux-${os.arch}</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>native-library</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${ebbnet.built}</skip>
              <executable>make</executable>
              <workingDirectory>${ebbnet.root}</workingDirectory>
              <arguments>
                <argument>jni</argument>
                <argument>BUILD=${ebbnet.build}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>org.ebbnet</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
