/* Arrays that grow one item at a time, and so need no capacity of their own. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more item than `count`. False when out of memory, with the array unchanged. */
#define ARRAY_RESERVE(array, count) array_reserve(&(array), count, sizeof(*(array)))

/* It grows as the count reaches each power of two. */
static inline bool array_reserve(void *array_pointer, size_t count, size_t item_size)
{
    void *items;

    if (count & (count - 1))
        return true;
    memcpy(&items, array_pointer, sizeof(items));
    items = reallocarray(items, count ? 2 * count : 1, item_size);
    if (items)
        memcpy(array_pointer, &items, sizeof(items));
    return items;
}
