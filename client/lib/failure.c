#include "client/lib/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(struct pmud_error *error, enum pmud_error_code code, int system_error,
                 const char *format, ...)
{
    va_list arguments;

    if (!error)
        return;
    error->code = code;
    error->system_error = system_error;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}
