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

static long long power(long long base, long long exponent) {
    if (exponent < 0 || (exponent == 0 && base == 0))
        throw FormulaError{"no whole result"};
    long long result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2)
            result = combine('*', result, base);
        if (exponent > 1)
            base = combine('*', base, base);
    }
    return result;
}

long long evaluate(const Formula &formula) {
    if (formula.kind == '#')
        return formula.number;
    if (formula.kind == '~')
        return combine('-', 0, evaluate(formula.operands[0]));
    long long left = evaluate(formula.operands[0]), right = evaluate(formula.operands[1]);
    return formula.kind == '^' ? power(left, right) : combine(formula.kind, left, right);
}
