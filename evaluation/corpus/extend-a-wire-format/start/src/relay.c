#include "frame.h"

size_t relay_frames(uint8_t *bytes, size_t length) {
    struct reading reading;
    size_t count = 0;
    for (size_t at = 0; frame_decode(bytes + at, length - at, &reading); at += 5) {
        bytes[at + 1]++;
        bytes[at + 4]++;
        count++;
    }
    return count;
}
