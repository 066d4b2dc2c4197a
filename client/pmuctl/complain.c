#include "client/pmuctl/complain.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/pmuctl/text.h"

void complain(const char *format, ...)
{
    CLEANUP(buffer_free) struct buffer safe = {0};
    char message[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    text_append_safe(&safe, message);
    fprintf(stderr, "pmuctl: %s\n", safe.failed ? "out of memory" : buffer_text(&safe));
}
