#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define CLEANUP(function) __attribute__((cleanup(function)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t excess_u64(uint64_t number, uint64_t limit)
{
    return number > limit ? number - limit : 0;
}

/* By how much `number` exceeds `limit`, or 0, in the type of `number`. */
#define excess(number, limit) ((__typeof__(number))excess_u64(number, limit))

/* CLEANUP(free_pointer) frees a pointer of any type when it leaves its scope. */
static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}
