#pragma once
#include <stddef.h>

void *memory_take(size_t bytes); /* NULL if there is none */
void memory_give(void *block);   /* the block must not be NULL */
