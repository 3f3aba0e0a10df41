#include "badge.h"
#include <stdio.h>
#include <string.h>

void badge_name(char *out, size_t size, const char *name) {
    if (size == 0)
        return;
    size_t length = strlen(name) < size ? strlen(name) : size - 1;
    memcpy(out, name, length);
    out[length] = '\0';
}

void badge_line(char *out, size_t size, const char *name, const char *team) {
    snprintf(out, size, "%s (%s)", name, team);
}
