#pragma once
#include "bus.hpp"

// Passes readings above a limit on to another bus.
class Alarm {
public:
    Alarm(Bus &readings, Bus &alerts, int limit) : alerts_(alerts), limit_(limit) {
        subscription_ = readings.subscribe([this](int reading) { check(reading); });
    }

private:
    void check(int reading) {
        if (reading > limit_)
            alerts_.publish(reading);
    }

    Bus &alerts_;
    int limit_;
    Subscription subscription_;
};
