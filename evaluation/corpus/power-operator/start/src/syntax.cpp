#include "formula.hpp"

namespace {

struct Parser {
    const char *rest;

    char peek() {
        while (*rest == ' ')
            rest++;
        return *rest;
    }

    Formula sum() {
        Formula left = product();
        while (peek() == '+' || peek() == '-')
            left = {*rest++, 0, {left, product()}};
        return left;
    }

    Formula product() {
        Formula left = atom();
        while (peek() == '*')
            left = {*rest++, 0, {left, atom()}};
        return left;
    }

    Formula atom() {
        char first = peek();
        if (first == '-' || first == '(')
            rest++;
        if (first == '-')
            return {'~', 0, {atom()}};
        if (first == '(') {
            Formula inner = sum();
            if (peek() != ')')
                throw FormulaError{"a bracket is not closed"};
            rest++;
            return inner;
        }
        if (first < '0' || first > '9')
            throw FormulaError{"a number is missing"};
        long long number = 0;
        for (; *rest >= '0' && *rest <= '9'; rest++)
            if (__builtin_mul_overflow(number, 10, &number) ||
                __builtin_add_overflow(number, *rest - '0', &number))
                throw FormulaError{"overflow"};
        return {'#', number, {}};
    }
};

int rank(const Formula &formula) {
    return formula.kind == '+' || formula.kind == '-' ? 1 : formula.kind == '*' ? 2 : 3;
}

std::string operand(const Formula &formula, int least_rank) {
    return rank(formula) < least_rank ? "(" + print(formula) + ")" : print(formula);
}

} // namespace

Formula parse(const char *text) {
    Parser parser{text};
    Formula formula = parser.sum();
    if (parser.peek())
        throw FormulaError{"unexpected text"};
    return formula;
}

std::string print(const Formula &formula) {
    if (formula.kind == '#')
        return std::to_string(formula.number);
    if (formula.kind == '~')
        return "-" + operand(formula.operands[0], rank(formula));
    return operand(formula.operands[0], rank(formula)) + ' ' + formula.kind + ' ' +
           operand(formula.operands[1], rank(formula) + 1);
}
