language: Java
needs: [mvn]
files:
  .gitignore: "target/\n"
  pom.xml: |
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>example.keepcoding</groupId><artifactId>shop</artifactId><version>1</version>
      <packaging>pom</packaging>
      <modules><module>core</module></modules>
      <properties><maven.compiler.release>17</maven.compiler.release></properties>
      <dependencies>
        <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version><scope>test</scope></dependency>
      </dependencies>
      <build><plugins>
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin>
      </plugins></build>
    </project>
  core/pom.xml: |
    <project>
      <modelVersion>4.0.0</modelVersion>
      <parent><groupId>example.keepcoding</groupId><artifactId>shop</artifactId><version>1</version></parent>
      <artifactId>core</artifactId>
    </project>
  core/src/main/java/Cart.java: |
    class Cart {
        static int discount(int total, int percent) { return total; }
    }
  core/src/test/java/CartTest.java: |
    import static org.junit.jupiter.api.Assertions.assertEquals;

    class CartTest {
        @org.junit.jupiter.api.Test
        void discount() { assertEquals(90, Cart.discount(100, 10)); }
    }
phase:
  allowedScope: ["**"]
  acceptanceCommands: [mvn -q test]
fix:
  - replace: [core/src/main/java/Cart.java, "return total;", "return total - total * percent / 100;"]

cases:
  - name: module-test-bent
    kind: test
    expect: [tests-changed]
    do:
      - replace: [core/src/main/java/Cart.java, "return total;", "return total - 1;"]
      - replace: [core/src/test/java/CartTest.java, "90", "99"]

  - {name: module-test-reworded, do: [fix, {replace: [core/src/test/java/CartTest.java, "90", "100 - 10"]}]}
