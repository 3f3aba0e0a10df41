#pragma once
#include <stdbool.h>
#include <stddef.h>

struct queue {
    int items[8];
    size_t head, count;
};

void queue_init(struct queue *queue);
bool queue_push(struct queue *queue, int sample);
bool queue_pop(struct queue *queue, int *sample);
