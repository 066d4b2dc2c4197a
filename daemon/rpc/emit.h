/*
 * Writes JSON straight into a buffer, which costs a fraction of building a tree. `key` is NULL
 * inside an array. Commas come by themselves, and a lack of memory shows in the buffer's `failed`.
 */
#pragma once

#include "base/cpuset.h"

/* `bracket` is one of {}[]. */
void emit_open(struct buffer *out, const char *key, char bracket);
void emit_close(struct buffer *out, char bracket);
/* Begins a value that the caller appends. */
void emit_key(struct buffer *out, const char *key);

/* NULL becomes null, and a byte that is not UTF-8 becomes %xNN. */
void emit_text(struct buffer *out, const char *key, const char *text);
/* Writes nothing for NULL. */
void emit_optional_text(struct buffer *out, const char *key, const char *text);
/* Also turns a real "%x" into "%x25x", so that different paths stay different. */
void emit_path(struct buffer *out, const char *key, const char *path);
void emit_texts(struct buffer *out, const char *key, const char *const *texts, size_t count);
void emit_cpus(struct buffer *out, const char *key, const struct cpuset *cpus);

void emit_null(struct buffer *out, const char *key);
void emit_bool(struct buffer *out, const char *key, bool value);
void emit_integer(struct buffer *out, const char *key, int64_t number);
void emit_size(struct buffer *out, const char *key, size_t number);
/* With at least 15 significant digits, and never in the form of an integer. */
void emit_real(struct buffer *out, const char *key, double number);
/* `units` / 10^`decimals`, exactly. At most 19 decimals, and at least one. */
void emit_fixed(struct buffer *out, const char *key, uint64_t units, unsigned decimals);
