#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"

#define TEXT_MAX 1024

static const char *program = "pmud";

void log_set_program(const char *name)
{
    program = name;
}

PRINTF_LIKE(1, 0) static void write_line(const char *format, va_list arguments)
{
    char text[TEXT_MAX];
    char line[TEXT_MAX * ESCAPE_GROWTH];

    vsnprintf(text, sizeof(text), format, arguments);
    *escape_write(line, text, ESCAPE_TERMINAL) = '\0';
    fprintf(stderr, "%s: %s\n", program, line);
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
