#pragma once
#include <functional>
#include <vector>

class Bus {
public:
    using Handler = std::function<void(int)>;

    void subscribe(Handler handler);
    void publish(int event);

private:
    std::vector<Handler> handlers_;
};
