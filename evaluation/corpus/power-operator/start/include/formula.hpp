#pragma once
#include <string>
#include <vector>

struct FormulaError {
    const char *reason;
};

struct Formula {
    char kind; // '#' for a number, '~' for negation, or else the operator
    long long number;
    std::vector<Formula> operands;
};

Formula parse(const char *text);
long long evaluate(const Formula &formula);
std::string print(const Formula &formula);
