/*
 * The lexer of jansson 2.14 ignores a failed allocation, and then overruns its buffer or asserts.
 * So all that a parse can need is allocated before it begins, and handed out piece by piece.
 */
#include "daemon/rpc/decode.h"

#include <ctype.h>
#include <stdalign.h>

/*
 * The lexer's buffer doubles, which takes up to four times the longest token, and a key is then
 * copied twice. A value takes most as an object with its hash table, in a growing object.
 */
#define ARENA_PER_BYTE 8
#define ARENA_PER_VALUE 1024

/* jansson's allocators take no context. */
static struct {
    char *next;
    size_t left;
} arena;

static void *arena_take(size_t size)
{
    void *block = arena.next;

    size += -size % alignof(max_align_t);
    if (size > arena.left)
        return NULL;
    arena.next += size;
    arena.left -= size;
    return block;
}

static void arena_keep(void *block)
{
    (void)block;
}

static json_t *load(void *memory, size_t size, struct span text, size_t flags,
                    json_error_t *problem)
{
    json_malloc_t allocate;
    json_free_t release;

    arena.next = memory;
    arena.left = size;
    json_get_alloc_funcs(&allocate, &release);
    json_set_alloc_funcs(arena_take, arena_keep);

    json_t *tree =
        json_loadb(text.text, text.length,
                   flags | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, problem);

    json_set_alloc_funcs(allocate, release);
    return tree;
}

/*
 * jansson stops at the first value that it cannot hold, and so never judges the rest. This copy has
 * the same syntax and no such values: each \uXXXX is \u1XXX, and no number has 3 digits in a row.
 */
static struct span copy_syntax(char *copy, struct span text)
{
    size_t length = 0;
    size_t digits = 0;
    size_t escape_end = 0;

    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.text[i];

        if (i >= escape_end && byte == '\\')
            escape_end = i + (i + 1 < text.length && text.text[i + 1] == 'u' ? 6 : 2);
        else if (i + 4 == escape_end && isxdigit(byte))
            byte = '1';
        digits = i >= escape_end && isdigit(byte) ? digits + 1 : 0;
        if (digits < 3)
            copy[length++] = (char)byte;
    }
    return (struct span){copy, length};
}

enum decode_result decode(struct decoded *out, struct span text, size_t values,
                          json_error_t *problem)
{
    size_t size = ARENA_PER_BYTE * text.length + ARENA_PER_VALUE * values;
    char *memory = malloc(size + text.length);

    *out = (struct decoded){.arena = memory};
    if (!memory)
        return DECODE_NO_MEMORY;
    out->tree = load(memory, size, text, JSON_REJECT_DUPLICATES, problem);
    if (out->tree)
        return DECODE_OK;
    if (load(memory, size, copy_syntax(memory + size, text), 0, NULL))
        return DECODE_UNUSABLE;
    return DECODE_MALFORMED;
}

void decoded_free(struct decoded *decoded)
{
    free(decoded->arena);
    *decoded = (struct decoded){0};
}
