/* The lines of Prometheus's text format. A sample is begun, given its labels, and ended. */
#pragma once

#include "base/buffer.h"

struct family {
    const char *name;
    const char *type;
    const char *help;
};

/* Writes the samples of one family. Set the first two members, and zero the rest. */
struct sample_writer {
    struct buffer *out;
    const struct family *family;
    /* A family is introduced at its first sample, and so not at all if it has none. */
    bool introduced;
    bool has_labels;
};

void sample_begin(struct sample_writer *writer);
/* A NULL value is no label. */
void sample_label(struct sample_writer *writer, const char *name, const char *value);
void sample_end_text(struct sample_writer *writer, const char *number);
void sample_end_integer(struct sample_writer *writer, uint64_t number);
void sample_end_real(struct sample_writer *writer, double number);
/* Both write seconds, to the nanosecond and without zeroes at the end. */
void sample_end_ns(struct sample_writer *writer, uint64_t ns);
void sample_end_seconds(struct sample_writer *writer, double seconds);

/* Prometheus skips comments. They tell a person with curl why a series is missing. */
void sample_comment_missing(struct buffer *out, const char *subject, const char *cause);
