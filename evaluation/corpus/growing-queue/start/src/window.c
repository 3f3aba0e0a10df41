#include "window.h"

long window_sum(const struct queue *queue, size_t n) {
    long sum = 0;
    for (size_t i = n < queue->count ? queue->count - n : 0; i < queue->count; i++)
        sum += queue->items[(queue->head + i) & 7];
    return sum;
}

size_t window_rises(const struct queue *queue) {
    struct queue copy = *queue;
    size_t rises = 0;
    int before, sample;
    for (bool more = queue_pop(&copy, &before); more && queue_pop(&copy, &sample); before = sample)
        rises += sample > before;
    return rises;
}
