#include "bus.hpp"
#include <cassert>

int main() {
    Bus bus;
    int total = 0;
    auto subscription = bus.subscribe([&](int event) { total += event; });
    bus.publish(2);
    assert(total == 2);
}
