/* Results gather in a buffer and leave in one place, so that no failed write goes unseen. */
#pragma once

#include "base/buffer.h"
#include "client/pmuctl/complain.h"

struct child;

struct output {
    struct buffer text;
    int fd;
    /* NULL for standard output. */
    const char *path;
    /* The command that is running, or NULL. */
    struct child *child;
};

/* "-" is standard output. */
bool output_redirect(struct output *output, const char *path);
bool output_flush(struct output *output);
/* Flushes first. */
bool output_close(struct output *output);
/* The terminal's width, or 0 for a file or a pipe. */
size_t output_width(const struct output *output);
/* Adds a line of untrusted text after `label`, wrapped on a terminal. */
void output_paragraph(struct output *output, const char *label, const char *text);
