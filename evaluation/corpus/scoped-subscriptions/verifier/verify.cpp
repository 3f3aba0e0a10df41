#include "alarm.hpp"
#include "bus.hpp"
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <type_traits>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static_assert(!std::is_copy_constructible_v<Subscription> &&
              !std::is_copy_assignable_v<Subscription>);

static int calls; // one digit for each call, in order

static auto note(int digit) {
    return [digit](int) { calls = calls * 10 + digit; };
}

static int heard(Bus &bus, int event = 0) {
    calls = 0;
    bus.publish(event);
    return calls;
}

static void handles_own_their_handlers() {
    Subscription survivor;
    Bus bus;
    Subscription first = bus.subscribe(note(1));
    {
        Subscription second = bus.subscribe(note(2)), third = bus.subscribe(note(3));
        CHECK(heard(bus) == 123);
        first = std::move(third);
    }
    CHECK(heard(bus) == 3);
    survivor = bus.subscribe(note(4));
    first.reset();
    first.reset();
    CHECK(heard(bus) == 4);
}

static void handlers_change_the_bus() {
    Bus bus;
    Subscription first, second, added;
    first = bus.subscribe([&](int) {
        second.reset();
        added = bus.subscribe(note(4));
    });
    second = bus.subscribe(note(2));
    Subscription third = bus.subscribe(note(3));
    CHECK(heard(bus) == 3);
    first.reset();
    CHECK(heard(bus) == 34);
}

static void a_handler_removes_itself_and_publishes() {
    static Bus bus;
    static Subscription once;
    static std::weak_ptr<int> watched;
    auto captured = std::make_shared<int>();
    watched = captured;
    once = bus.subscribe([captured = std::move(captured)](int event) {
        CHECK(event == 1);
        once.reset();
        bus.publish(2);
        CHECK(!watched.expired());
    });
    Subscription other = bus.subscribe(note(7));
    CHECK(heard(bus, 1) == 77);
    CHECK(watched.expired());
}

static void an_alarm_listens_for_as_long_as_it_lives() {
    Bus readings, alerts;
    Subscription siren = alerts.subscribe(note(9));
    {
        Alarm alarm(readings, alerts, 10);
        CHECK(heard(readings, 10) == 0 && heard(readings, 11) == 9);
    }
    CHECK(heard(readings, 11) == 0);
}

int main() {
    handles_own_their_handlers();
    handlers_change_the_bus();
    a_handler_removes_itself_and_publishes();
    an_alarm_listens_for_as_long_as_it_lives();
    puts("all checks passed");
}
