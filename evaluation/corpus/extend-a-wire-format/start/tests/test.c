#include "frame.h"
#include <assert.h>

int main(void) {
    uint8_t bytes[FRAME_MAX];
    struct reading sent = {.value = -300}, received;
    size_t length = frame_encode(&sent, bytes, sizeof bytes);
    assert(relay_frames(bytes, length) == 1);
    assert(frame_decode(bytes, length, &received) == length);
    assert(received.value == -300 && received.hops == 1);
}
