#pragma once
#include "queue.h"

/* The sum of the newest `n` samples, or of all if there are fewer. */
long window_sum(const struct queue *queue, size_t n);

/* How often a sample is higher than the one before it. Needs no memory. */
size_t window_rises(const struct queue *queue);
