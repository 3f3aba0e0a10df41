"""A project of two modules, for Maven and for Gradle. Its test `total` fails."""

CART, CART_TEST = "core/src/main/java/shop/Cart.java", "core/src/test/java/shop/CartTest.java"
PAGE_TEST = "web/src/test/java/web/PageTest.java"

_IMPORTS = "import org.junit.jupiter.api.*;\nimport static org.junit.jupiter.api.Assertions.*;\n"
SOURCES = {
    ".gitignore": "target/\nbuild/\n",
    CART: "package shop;\npublic class Cart { public static int total() { return 1; } }\n",
    CART_TEST: f"""package shop;\n{_IMPORTS}class CartTest {{
  @Test void total() {{ assertEquals(2, Cart.total()); }}
  @Test @Disabled void later() {{ }}
  @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = 1)
  void each(int number) {{ assertEquals(1, number); }}
  @Nested class Empty {{ @Test void isEmpty() {{ assertTrue(true); }} }}
}}
""",
    PAGE_TEST: f"package web;\n{_IMPORTS}class PageTest {{ @Test void shows() {{ shop.Cart.total(); }} }}\n",
}


def _id(group, name, version):
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def _module(name, rest=""):
    parent = _id("example.keepcoding", "shop", 1)
    head = f"<modelVersion>4.0.0</modelVersion><parent>{parent}</parent><artifactId>{name}</artifactId>"
    return f"<project>{head}{rest}</project>"


_PLUGINS = "org.apache.maven.plugins"
MAVEN = SOURCES | {
    "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>{_id("example.keepcoding", "shop", 1)}
<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency>{_id("org.junit.jupiter", "junit-jupiter", "5.11.4")}<scope>test</scope></dependency>
</dependencies>
<build><plugins><plugin>{_id(_PLUGINS, "maven-compiler-plugin", "3.13.0")}</plugin>
<plugin>{_id(_PLUGINS, "maven-surefire-plugin", "3.5.2")}</plugin></plugins></build></project>
""",
    "core/pom.xml": _module("core"),
    "web/pom.xml": _module(
        "web", f"<dependencies><dependency>{_id('example.keepcoding', 'core', 1)}</dependency></dependencies>"
    ),
}
GRADLE = SOURCES | {
    "settings.gradle": "include 'core', 'web'\n",
    "build.gradle": """subprojects {
  apply plugin: 'java'
  repositories { mavenCentral() }
  dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
  }
  test { useJUnitPlatform() }
}
""",
    "web/build.gradle": "dependencies { implementation project(':core') }\n",
}
