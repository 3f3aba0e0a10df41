#include "badge.h"
#include "utf8.h"
#include <string.h>

void badge_initials(char *out, size_t size, const char *name) {
    if (size == 0)
        return;
    size_t used = 0;
    for (size_t i = 0; name[i]; i++) {
        if (name[i] == ' ' || (i > 0 && name[i - 1] != ' '))
            continue;
        size_t width = utf8_width(name[i]);
        if (used + width >= size)
            break;
        memcpy(out + used, name + i, width);
        used += width;
    }
    out[used] = '\0';
}
