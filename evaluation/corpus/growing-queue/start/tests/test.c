#include "memory_pool.h"
#include "window.h"
#include <assert.h>
#include <stdlib.h>

void *memory_take(size_t bytes) {
    return malloc(bytes);
}
void memory_give(void *block) {
    free(block);
}

int main(void) {
    struct queue queue;
    int sample;
    queue_init(&queue);
    for (int i = 1; i <= 3; i++)
        assert(queue_push(&queue, i));
    assert(window_sum(&queue, 2) == 5);
    assert(queue_pop(&queue, &sample) && sample == 1);
}
