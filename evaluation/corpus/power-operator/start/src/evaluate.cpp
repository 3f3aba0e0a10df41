#include "formula.hpp"

static long long combine(char kind, long long left, long long right) {
    long long result;
    bool overflow = kind == '+'   ? __builtin_add_overflow(left, right, &result)
                    : kind == '-' ? __builtin_sub_overflow(left, right, &result)
                                  : __builtin_mul_overflow(left, right, &result);
    if (overflow)
        throw FormulaError{"overflow"};
    return result;
}

long long evaluate(const Formula &formula) {
    if (formula.kind == '#')
        return formula.number;
    if (formula.kind == '~')
        return combine('-', 0, evaluate(formula.operands[0]));
    return combine(formula.kind, evaluate(formula.operands[0]), evaluate(formula.operands[1]));
}
