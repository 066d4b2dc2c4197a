#include "client/pmuctl/memory.h"

#include <stdio.h>

#include "base/array.h"
#include "base/buffer.h"

void *or_exit(void *allocated)
{
    if (allocated)
        return allocated;
    fputs("pmuctl: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *append_item(void *array_pointer, size_t *count, size_t item_size)
{
    char *items = NULL;

    if (array_reserve(array_pointer, *count, item_size))
        memcpy(&items, array_pointer, sizeof(items));
    return (char *)or_exit(items) + item_size * (*count)++;
}

char *copy_text(const char *text)
{
    return text ? or_exit(strdup(text)) : NULL;
}

bool same_text(const char *one, const char *other)
{
    if (!one || !other)
        return one == other;
    return strcmp(one, other) == 0;
}

void strings_add_part(struct strings *list, const char *text, size_t length)
{
    char *copy = or_exit(strndup(text, length));

    *APPEND(list->items, list->count) = copy;
}

void strings_add(struct strings *list, const char *text)
{
    strings_add_part(list, text, strlen(text));
}

bool strings_has(const struct strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0)
            return true;
    }
    return false;
}

char *strings_join(const struct strings *list, const char *separator)
{
    struct buffer text = {0};

    buffer_append_text(&text, "");
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&text, "%s%s", i ? separator : "", list->items[i]);
    return or_exit(text.failed ? NULL : text.data);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}
