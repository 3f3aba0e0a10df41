#pragma once
#include <stdbool.h>
#include <stddef.h>

struct queue {
    int *items;
    size_t capacity, head, count;
};

void queue_init(struct queue *queue);
void queue_free(struct queue *queue);
int queue_at(const struct queue *queue, size_t index); /* 0 is the oldest */
bool queue_push(struct queue *queue, int sample);
bool queue_pop(struct queue *queue, int *sample);
