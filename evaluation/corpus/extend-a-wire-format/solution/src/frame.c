#include "frame.h"
#include <string.h>

static uint8_t checksum(const uint8_t *bytes, size_t length) {
    uint8_t sum = 0;
    while (length--)
        sum += *bytes++;
    return sum;
}

size_t frame_encode(const struct reading *reading, uint8_t *out, size_t room) {
    size_t label = strlen(reading->label), size = label ? 6 + label : 5;
    if (room < size)
        return 0;
    out[0] = label ? 2 : 1;
    out[1] = reading->hops;
    out[2] = (uint16_t)reading->value >> 8;
    out[3] = reading->value & 0xFF;
    if (label) {
        out[4] = (uint8_t)label;
        memcpy(out + 5, reading->label, label);
    }
    out[size - 1] = checksum(out, size - 1);
    return size;
}

size_t frame_decode(const uint8_t *bytes, size_t length, struct reading *reading) {
    if (length < 5 || (bytes[0] != 1 && bytes[0] != 2))
        return 0;
    size_t label = bytes[0] == 2 ? bytes[4] : 0, size = bytes[0] == 2 ? 6 + label : 5;
    if (label >= sizeof reading->label)
        return 0;
    if (length < size || bytes[size - 1] != checksum(bytes, size - 1))
        return 0;
    memcpy(reading->label, bytes + 5, label);
    reading->label[label] = '\0';
    reading->hops = bytes[1];
    reading->value = (int16_t)(bytes[2] << 8 | bytes[3]);
    return size;
}
