#include "formula.hpp"
#include <cstdio>
#include <cstdlib>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static long long value(const char *text) {
    return evaluate(parse(text));
}

static bool refused(const char *text) {
    try {
        value(text);
        return false;
    } catch (const FormulaError &) {
        return true;
    }
}

int main() {
    CHECK(!refused("2^3"));
    CHECK(value("2 * 3^2 + 1") == 19 && value("2^3 * 2") == 16);
    CHECK(value("2^3^2") == 64 && value("2^(3^2)") == 512);
    CHECK(value("-2^2") == 4 && value("-(2^2)") == -4 && value("1 - 2^2") == -3);

    CHECK(value("3^39") == 4052555153018976267 && value("2^62") == 1LL << 62);
    CHECK(value("-2^63") == -9223372036854775807 - 1);
    CHECK(value("-1^9000000000000000001") == -1 && value("0^9000000000000000000") == 0 &&
          value("7^0") == 1);
    for (auto text : {"2^63", "3^40", "2^9000000000000000000", "2^-1", "1^-1", "0^0", "2^", "^2"})
        CHECK(refused(text));

    CHECK(print(parse("(2^3)^2")) == "2 ^ 3 ^ 2");
    CHECK(print(parse("2^(3^2)")) == "2 ^ (3 ^ 2)");
    CHECK(print(parse("-(2^2)")) == "-(2 ^ 2)");
    CHECK(print(parse("(-2)^(-3)")) == "-2 ^ -3");
    CHECK(print(parse("(2*3)^2*(4^5)")) == "(2 * 3) ^ 2 * 4 ^ 5");
    puts("all checks passed");
}
