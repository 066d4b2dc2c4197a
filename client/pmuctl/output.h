/* Results gather in a buffer and leave in one place, so that no failed write goes unseen. */
#pragma once

#include <unistd.h>

#include "base/buffer.h"
#include "client/pmuctl/complain.h"

struct child;

struct output {
    struct buffer text;
    int fd;
    /* For messages. */
    const char *name;
    /* The command that is running, or NULL. */
    struct child *child;
};

#define OUTPUT_STANDARD ((struct output){.fd = STDOUT_FILENO, .name = "standard output"})

enum output_mode { OUTPUT_TRUNCATE, OUTPUT_APPEND };

/* Each may be used once, on standard output. The text must outlive the output. */
bool output_to_file(struct output *output, const char *path, enum output_mode mode);
bool output_to_descriptor(struct output *output, int fd, const char *name);
bool output_flush(struct output *output);
/* Flushes first. */
bool output_close(struct output *output);
/* The terminal's width, or 0 for a file or a pipe. */
size_t output_width(const struct output *output);
/* Adds a line of untrusted text after `label`, wrapped on a terminal. */
void output_paragraph(struct output *output, const char *label, const char *text);
/* On a terminal, the cursor may stand after a "^C" or a command's last words. */
void output_begin_fresh_line(struct output *output);
