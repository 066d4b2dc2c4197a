/* What the fuzz targets share. Beside the sanitizers, each checks what must hold for any input. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __LINE__))

static inline _Noreturn void fuzz_fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: this does not hold: %s\n", line, condition);
    abort();
}

/* The input up to its first NUL, in memory of exactly that size. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);

    REQUIRE(text);
    return text;
}

/* Bad input is the sender's to fix, and it is told how. */
static inline void require_refusal(const struct error *error)
{
    REQUIRE(error->kind != ERROR_FAULT);
    REQUIRE(strlen(error->message) > 0);
}
