#include "tests/sim/kernel/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define CHUNK_BYTES ((size_t)1 << 20)

struct arena_chunk {
    struct arena_chunk *next;
    size_t capacity;
    alignas(max_align_t) char bytes[];
};

void sim_abort(const char *format, ...)
{
    va_list arguments;

    fputs("simulator: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

static void add_chunk(struct arena *arena, size_t capacity)
{
    struct arena_chunk *chunk = mmap(NULL, sizeof(*chunk) + capacity, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (chunk == MAP_FAILED)
        sim_abort("out of memory");
    chunk->next = arena->chunks;
    chunk->capacity = capacity;
    *arena = (struct arena){.chunks = chunk};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size += -size % alignof(max_align_t);
    if (!arena->chunks || size > arena->chunks->capacity - arena->used)
        add_chunk(arena, size > CHUNK_BYTES ? size : CHUNK_BYTES);
    arena->used += size;
    return arena->chunks->bytes + arena->used - size;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1), text, length);
}

void arena_free(struct arena *arena)
{
    /* The arena may live in one of its own chunks. */
    struct arena_chunk *chunk = arena->chunks;

    while (chunk) {
        struct arena_chunk *next = chunk->next;

        munmap(chunk, sizeof(*chunk) + chunk->capacity);
        chunk = next;
    }
}
