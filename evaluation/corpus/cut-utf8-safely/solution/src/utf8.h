#pragma once
#include <stdbool.h>
#include <stddef.h>

static inline bool utf8_continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

static inline size_t utf8_width(char first) {
    unsigned char byte = (unsigned char)first;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}
