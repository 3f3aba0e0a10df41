#include "memory_pool.h"
#include "window.h"
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static int taken, held;
static bool exhausted;

void *memory_take(size_t bytes) {
    if (exhausted)
        return NULL;
    taken++;
    held++;
    return malloc(bytes);
}

void memory_give(void *block) {
    CHECK(block != NULL);
    held--;
    free(block);
}

static void order_survives_growth_while_wrapped(struct queue *queue) {
    int pushed = 0, popped = 0, sample;
    while (pushed < 30000) {
        for (int i = 0; i < 3; i++)
            CHECK(queue_push(queue, pushed++));
        CHECK(queue_pop(queue, &sample) && sample == popped++);
    }
    CHECK(taken > 0 && taken < 40);
    exhausted = true;
    CHECK(window_sum(queue, 100) == (29900L + 29999) * 50);
    CHECK(window_rises(queue) == 19999);
    exhausted = false;
    while (queue_pop(queue, &sample))
        CHECK(sample == popped++);
    CHECK(popped == pushed);
}

static void a_refused_push_changes_nothing(struct queue *queue) {
    int pushed = 0, sample;
    while (pushed < 20)
        CHECK(queue_push(queue, pushed++));
    CHECK(queue_pop(queue, &sample));
    exhausted = true;
    while (queue_push(queue, pushed))
        CHECK(++pushed < 1000000);
    exhausted = false;
    CHECK(queue_push(queue, pushed++));
    for (int expected = 1; expected < pushed; expected++)
        CHECK(queue_pop(queue, &sample) && sample == expected);
    CHECK(!queue_pop(queue, &sample));
}

int main(void) {
    struct queue queue;
    queue_init(&queue);
    CHECK(taken == 0 && window_sum(&queue, 5) == 0 && window_rises(&queue) == 0);
    queue_free(&queue);
    order_survives_growth_while_wrapped(&queue);
    queue_free(&queue);
    a_refused_push_changes_nothing(&queue);
    queue_free(&queue);
    queue_free(&queue);
    CHECK(held == 0);
    puts("all checks passed");
}
