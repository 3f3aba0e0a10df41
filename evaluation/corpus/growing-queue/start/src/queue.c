#include "queue.h"

void queue_init(struct queue *queue) {
    *queue = (struct queue){0};
}

bool queue_push(struct queue *queue, int sample) {
    if (queue->count == 8)
        return false;
    queue->items[(queue->head + queue->count++) % 8] = sample;
    return true;
}

bool queue_pop(struct queue *queue, int *sample) {
    if (queue->count == 0)
        return false;
    *sample = queue->items[queue->head];
    queue->head = (queue->head + 1) % 8;
    queue->count--;
    return true;
}
