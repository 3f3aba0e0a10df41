#include "badge.h"
#include <assert.h>
#include <string.h>

int main(void) {
    char out[8];
    badge_name(out, 4, "Zoë");
    assert(strcmp(out, "Zo") == 0);
    badge_path(out, sizeof out, "/srv/www/logo");
    assert(strcmp(out, "...logo") == 0);
}
