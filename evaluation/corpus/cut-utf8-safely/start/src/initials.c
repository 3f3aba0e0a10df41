#include "badge.h"

void badge_initials(char *out, size_t size, const char *name) {
    if (size == 0)
        return;
    size_t used = 0;
    for (size_t i = 0; name[i] && used + 1 < size; i++)
        if (name[i] != ' ' && (i == 0 || name[i - 1] == ' '))
            out[used++] = name[i];
    out[used] = '\0';
}
