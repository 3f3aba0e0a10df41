#include "bus.hpp"

Subscription Bus::subscribe(Handler handler) {
    std::erase_if(handlers_, [](auto &each) { return each.expired(); });
    Subscription subscription;
    subscription.handler_ =
        std::make_shared<std::shared_ptr<Handler>>(std::make_shared<Handler>(std::move(handler)));
    handlers_.push_back(subscription.handler_);
    return subscription;
}

void Bus::publish(int event) {
    auto present = handlers_;
    for (auto &each : present) {
        // Holding the inner pointer keeps a running handler alive without keeping it subscribed.
        auto handler = each.expired() ? nullptr : *each.lock();
        if (handler)
            (*handler)(event);
    }
}
