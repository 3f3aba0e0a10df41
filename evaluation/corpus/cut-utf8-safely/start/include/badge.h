#pragma once
#include <stddef.h>

/* Each function writes at most `size` bytes, the last of them a NUL; with a size of 0, none. */

/* The start of a name. */
void badge_name(char *out, size_t size, const char *name);

/* "name (team)", cut at the end. */
void badge_line(char *out, size_t size, const char *name, const char *team);

/* A path, or "..." and its end. The size is at least 4. */
void badge_path(char *out, size_t size, const char *path);

/* The first character of each word, for as many words as fit. */
void badge_initials(char *out, size_t size, const char *name);
