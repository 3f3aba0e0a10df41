#include "badge.h"
#include "utf8.h"
#include <stdio.h>

static void drop_broken_end(char *text, size_t size) {
    for (size_t i = 0; i < size && text[i]; i += utf8_width(text[i])) {
        if (i + utf8_width(text[i]) >= size)
            text[i] = '\0';
        if (!text[i])
            return;
    }
}

void badge_name(char *out, size_t size, const char *name) {
    snprintf(out, size, "%s", name);
    drop_broken_end(out, size);
}

void badge_line(char *out, size_t size, const char *name, const char *team) {
    snprintf(out, size, "%s (%s)", name, team);
    drop_broken_end(out, size);
}
