/* Cuts a stream into messages: one a line, ended by LF or CRLF. Blank lines are skipped. */
#pragma once

#include "base/buffer.h"

/* Bytes that belong to someone else, and need not end in a NUL. */
struct span {
    const char *text;
    size_t length;
};

/* Zeroed, it is empty. */
struct framer {
    struct buffer input;
    /* Where the next line begins, and how much of it is known to hold no line feed. */
    size_t start;
    size_t scanned;
    /* Inside a line that was too long. */
    bool skipping;
};

enum frame {
    /* No whole line is left: feed it more. */
    FRAME_NONE,
    FRAME_MESSAGE,
    /* Said once, as soon as a line passes the limit. The rest of that line is dropped. */
    FRAME_TOO_LONG,
};

/* Returns false when out of memory. */
bool framer_feed(struct framer *framer, const void *bytes, size_t length);
/* The message is without its line's ending, and lasts until the next feed, trim or free. */
enum frame framer_next(struct framer *framer, size_t limit, struct span *message);
/* Drops the lines that were taken, and gives back the memory that a long one needed. */
void framer_trim(struct framer *framer);
void framer_free(struct framer *framer);

static inline bool framer_is_empty(const struct framer *framer)
{
    return framer->start == framer->input.length;
}

/* JSON's white space. */
static inline bool is_json_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct span span_trim(struct span span);
