#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

#define TEXT_MAX 1024
#define ESCAPE_LENGTH 4

PRINTF_LIKE(1, 0) static void write_line(const char *format, va_list arguments)
{
    char text[TEXT_MAX];
    char line[TEXT_MAX * ESCAPE_LENGTH];
    char *end = line;

    vsnprintf(text, sizeof(text), format, arguments);
    for (const char *next = text; *next;) {
        struct character character = utf8_decode(next);

        if (character.valid && !is_control(character)) {
            end = mempcpy(end, next, character.length);
            next += character.length;
        } else {
            end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*next++);
        }
    }
    fprintf(stderr, "pmud: %.*s\n", (int)(end - line), line);
}

void log_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_limited(struct log_limit *limit, uint64_t now, const char *format, ...)
{
    va_list arguments;

    if (now >= limit->window_end) {
        if (limit->dropped)
            log_line("left out %" PRIu64 " more messages about clients", limit->dropped);
        *limit = (struct log_limit){.window_end = now + LOG_WINDOW_S * NS_PER_S};
    }
    if (limit->written == LOG_BURST) {
        limit->dropped++;
        return;
    }
    limit->written++;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}
