/*
 * The lexer of jansson 2.14 ignores a failed allocation, and then overruns its buffer or asserts.
 * So it is never given NULL: the allocator jumps out of the parse instead, and all that the parse
 * took is freed. Until the end, what the parse gives back is only noted, so that nothing has to be
 * looked up.
 */
#include "daemon/rpc/decode.h"

#include <setjmp.h>

struct parse {
    json_malloc_t allocate;
    json_free_t release;
    /* Arrays of pointers. The second always has room for all of the first. */
    struct buffer taken;
    struct buffer given_back;
    jmp_buf escape;
};

/* jansson's allocators take no context. */
static struct parse *current;

static void *take(size_t size)
{
    void *block = NULL;

    if (buffer_reserve(&current->taken, sizeof(block)) &&
        buffer_reserve(&current->given_back,
                       current->taken.length + sizeof(block) - current->given_back.length))
        block = current->allocate(size);
    if (!block)
        longjmp(current->escape, 1);
    buffer_append(&current->taken, &block, sizeof(block));
    return block;
}

static void give_back(void *block)
{
    buffer_append(&current->given_back, &block, sizeof(block));
}

static void release_all(const struct buffer *blocks)
{
    void *block;

    for (size_t offset = 0; offset < blocks->length; offset += sizeof(block)) {
        memcpy(&block, blocks->data + offset, sizeof(block));
        current->release(block);
    }
}

static json_t *load(struct span text, size_t flags, json_error_t *problem)
{
    if (setjmp(current->escape)) {
        release_all(&current->taken);
        *problem = (json_error_t){0};
        return NULL;
    }

    json_t *tree = json_loadb(text.text, text.length, flags, problem);

    release_all(&current->given_back);
    return tree;
}

json_t *decode(struct span text, size_t flags, json_error_t *problem)
{
    struct parse parse = {0};

    current = &parse;
    json_get_alloc_funcs(&parse.allocate, &parse.release);
    json_set_alloc_funcs(take, give_back);

    json_t *tree =
        load(text, flags | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, problem);

    json_set_alloc_funcs(parse.allocate, parse.release);
    current = NULL;
    buffer_free(&parse.taken);
    buffer_free(&parse.given_back);
    return tree;
}
