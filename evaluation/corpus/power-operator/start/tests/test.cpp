#include "formula.hpp"
#include <cassert>

int main() {
    assert(evaluate(parse("2 + 3 * -4")) == -10);
    assert(print(parse("((1+2))*(3)")) == "(1 + 2) * 3");
}
