#pragma once
#include <functional>
#include <memory>
#include <vector>

// Owns its handler; the bus only watches.
class Subscription {
public:
    Subscription() = default;
    Subscription(Subscription &&) = default;
    Subscription &operator=(Subscription &&) = default;

    void reset() { handler_.reset(); }

private:
    friend class Bus;
    std::shared_ptr<std::shared_ptr<std::function<void(int)>>> handler_;
};

class Bus {
public:
    using Handler = std::function<void(int)>;

    Subscription subscribe(Handler handler);
    void publish(int event);

private:
    std::vector<std::weak_ptr<std::shared_ptr<Handler>>> handlers_;
};
