#pragma once
#include <stddef.h>
#include <stdint.h>

/* A frame: version, hops, value (two bytes, high first), checksum (the sum of the rest). */
struct reading {
    uint8_t hops;
    int16_t value;
};

/* No frame is longer than this. */
#define FRAME_MAX 5

/* The frame's length, or 0, with nothing written, if it does not fit. */
size_t frame_encode(const struct reading *reading, uint8_t *out, size_t room);

/* The number of bytes used, or 0, with `reading` untouched, if they do not start with a whole,
 * valid frame. The bytes come off the air: they may be anything, and none past `length` is read. */
size_t frame_decode(const uint8_t *bytes, size_t length, struct reading *reading);

/* Adds one hop to each of the frames that lie end to end in the buffer, and counts them. It stops
 * at the first that is not valid. */
size_t relay_frames(uint8_t *bytes, size_t length);
