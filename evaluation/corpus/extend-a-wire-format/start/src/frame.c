#include "frame.h"

static uint8_t checksum(const uint8_t *bytes, size_t length) {
    uint8_t sum = 0;
    while (length--)
        sum += *bytes++;
    return sum;
}

size_t frame_encode(const struct reading *reading, uint8_t *out, size_t room) {
    if (room < FRAME_MAX)
        return 0;
    out[0] = 1;
    out[1] = reading->hops;
    out[2] = (uint16_t)reading->value >> 8;
    out[3] = reading->value & 0xFF;
    out[4] = checksum(out, 4);
    return FRAME_MAX;
}

size_t frame_decode(const uint8_t *bytes, size_t length, struct reading *reading) {
    if (length < FRAME_MAX || bytes[0] != 1 || bytes[4] != checksum(bytes, 4))
        return 0;
    reading->hops = bytes[1];
    reading->value = (int16_t)(bytes[2] << 8 | bytes[3]);
    return FRAME_MAX;
}
