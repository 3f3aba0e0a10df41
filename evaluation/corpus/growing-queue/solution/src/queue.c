#include "queue.h"
#include "memory_pool.h"

void queue_init(struct queue *queue) {
    *queue = (struct queue){0};
}

void queue_free(struct queue *queue) {
    if (queue->items)
        memory_give(queue->items);
    queue_init(queue);
}

int queue_at(const struct queue *queue, size_t index) {
    return queue->items[(queue->head + index) % queue->capacity];
}

static bool grow(struct queue *queue) {
    struct queue grown = {.capacity = queue->capacity ? queue->capacity * 2 : 8,
                          .count = queue->count};
    grown.items = memory_take(grown.capacity * sizeof *grown.items);
    if (!grown.items)
        return false;
    for (size_t i = 0; i < queue->count; i++)
        grown.items[i] = queue_at(queue, i);
    queue_free(queue);
    *queue = grown;
    return true;
}

bool queue_push(struct queue *queue, int sample) {
    if (queue->count == queue->capacity && !grow(queue))
        return false;
    queue->items[(queue->head + queue->count++) % queue->capacity] = sample;
    return true;
}

bool queue_pop(struct queue *queue, int *sample) {
    if (queue->count == 0)
        return false;
    *sample = queue->items[queue->head];
    queue->head = (queue->head + 1) % queue->capacity;
    queue->count--;
    return true;
}
