#include "badge.h"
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

static char out[64];

static char *blank(void) {
    return memset(out, '#', sizeof out);
}

static int holds(size_t size, const char *expected) {
    for (size_t i = size; i < sizeof out; i++)
        if (out[i] != '#')
            return 0;
    return size == 0 || strcmp(out, expected) == 0;
}

/* The longest run of whole characters, from the start, that fits with its NUL. */
static const char *start_of(const char *text, size_t size) {
    static char start[64];
    size_t length = strlen(text);
    while (length > 0 && (length >= size || (text[length] & 0xC0) == 0x80))
        length--;
    memcpy(start, text, length);
    start[length] = '\0';
    return start;
}

int main(void) {
    for (size_t size = 0; size < 30; size++) {
        badge_name(blank(), size, "aë€😀z");
        CHECK(holds(size, start_of("aë€😀z", size)));
        badge_line(blank(), size, "Zoë😀", "Køge€");
        CHECK(holds(size, start_of("Zoë😀 (Køge€)", size)));
        badge_line(blank(), size, "Ann", "Reds");
        CHECK(holds(size, start_of("Ann (Reds)", size)));
        badge_initials(blank(), size, " Émile  van 😀x Øst a");
        CHECK(holds(size, start_of("Év😀Øa", size)));
    }

    const char *ends[] = {"...",   "...",    "...",    "...€",  "...€",
                          "...é€", ".../é€", ".../é€", "/😀/é€"};
    for (size_t size = 4; size <= 12; size++) {
        badge_path(blank(), size, "/😀/é€");
        CHECK(holds(size, ends[size - 4]));
    }
    puts("all checks passed");
}
