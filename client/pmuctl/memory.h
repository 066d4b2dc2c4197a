/* Allocation for a short-lived program: with no memory left, pmuctl says so and exits. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

/* Returns its argument, the result of an allocation. */
void *or_exit(void *allocated);
/* NULL stays NULL. */
char *copy_text(const char *text);
/* Like strcmp() == 0, but either may be NULL. */
bool same_text(const char *one, const char *other);

/* Adds an item to an array that starts out NULL, and gives its address. */
#define APPEND(array, count) ((__typeof__(array))append_item(&(array), &(count), sizeof(*(array))))

void *append_item(void *array_pointer, size_t *count, size_t item_size);

/* Owns its items. A zeroed list is empty. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *list, const char *text);
void strings_add_part(struct strings *list, const char *text, size_t length);
bool strings_has(const struct strings *list, const char *text);
/* The items with `separator` between them, to free(). */
char *strings_join(const struct strings *list, const char *separator);
void strings_free(struct strings *list);
