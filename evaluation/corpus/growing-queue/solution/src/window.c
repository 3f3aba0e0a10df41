#include "window.h"

long window_sum(const struct queue *queue, size_t n) {
    long sum = 0;
    for (size_t i = n < queue->count ? queue->count - n : 0; i < queue->count; i++)
        sum += queue_at(queue, i);
    return sum;
}

size_t window_rises(const struct queue *queue) {
    size_t rises = 0;
    for (size_t i = 1; i < queue->count; i++)
        rises += queue_at(queue, i) > queue_at(queue, i - 1);
    return rises;
}
