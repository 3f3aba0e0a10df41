#include "bus.hpp"

void Bus::subscribe(Handler handler) {
    handlers_.push_back(std::move(handler));
}

void Bus::publish(int event) {
    for (auto &handler : handlers_)
        handler(event);
}
