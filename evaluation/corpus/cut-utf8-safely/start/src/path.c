#include "badge.h"
#include <string.h>

void badge_path(char *out, size_t size, const char *path) {
    size_t length = strlen(path);
    if (length < size) {
        strcpy(out, path);
        return;
    }
    const char *tail = path + length - (size - 4);
    strcpy(out, "...");
    strcat(out, tail);
}
