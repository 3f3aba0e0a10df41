#include "frame.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static size_t labelled_frame(uint8_t *out, uint8_t hops, uint8_t label_length) {
    size_t size = 6 + label_length;
    memcpy(out, (uint8_t[]){2, hops, 0xFF, 0xFE, label_length}, 5);
    memset(out + 5, 'x', label_length);
    out[size - 1] = 0;
    for (size_t i = 0; i + 1 < size; i++)
        out[size - 1] += out[i];
    return size;
}

static void both_versions_are_encoded(void) {
    uint8_t out[32] = {0}, expected[32];
    struct reading plain = {.hops = 3, .value = 258};
    struct reading longest = {.value = -2, .label = "xxxxxxxxxxxxxxx"};
    CHECK(frame_encode(&longest, out, 20) == 0 && memcmp(out, (uint8_t[32]){0}, 32) == 0);
    CHECK(frame_encode(&plain, out, 5) == 5 && memcmp(out, (uint8_t[]){1, 3, 1, 2, 7, 0}, 6) == 0);
    CHECK(frame_encode(&longest, out, FRAME_MAX) == labelled_frame(expected, 0, 15));
    CHECK(memcmp(out, expected, 21) == 0);
}

static void both_versions_are_decoded(void) {
    uint8_t frame[32];
    struct reading reading = {.label = "left over"};
    CHECK(frame_decode(frame, labelled_frame(frame, 0, 2), &reading) == 8);
    CHECK(reading.value == -2 && strcmp(reading.label, "xx") == 0);
    CHECK(frame_decode((uint8_t[]){1, 3, 1, 2, 7}, 5, &reading) == 5 && reading.label[0] == '\0');
}

static void bad_frames_touch_nothing(void) {
    uint8_t frame[300];
    struct reading readings[20] = {{.hops = 9, .label = "kept"}};
    for (int label_length = 16; label_length < 256; label_length++)
        CHECK(frame_decode(frame, labelled_frame(frame, 0, label_length), readings) == 0);
    size_t size = labelled_frame(frame, 0, 4);
    for (size_t cut = 0; cut < size; cut++)
        CHECK(frame_decode(frame, cut, readings) == 0);
    frame[6]++;
    CHECK(frame_decode(frame, size, readings) == 0);
    CHECK(frame_decode((uint8_t[]){3, 0, 0, 0, 3, 6}, 6, readings) == 0);
    CHECK(readings[0].hops == 9 && readings[0].value == 0 &&
          strcmp(readings[0].label, "kept") == 0);
}

static size_t mixed_frames(uint8_t *out, uint8_t hops) {
    size_t size = labelled_frame(out, hops, 3);
    memcpy(out + size, (uint8_t[]){1, hops, 0, 0, 1 + hops}, 5);
    return size + 5 + labelled_frame(out + size + 5, hops, 15);
}

static void a_mixed_buffer_is_relayed(void) {
    uint8_t bytes[64], expected[64];
    CHECK(relay_frames(bytes, mixed_frames(bytes, 4)) == 3);
    CHECK(memcmp(bytes, expected, mixed_frames(expected, 5)) == 0);
}

int main(void) {
    both_versions_are_encoded();
    both_versions_are_decoded();
    bad_frames_touch_nothing();
    a_mixed_buffer_is_relayed();
    puts("all checks passed");
}
