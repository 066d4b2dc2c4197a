/* In pmuctl, a function that fails has already said why, with a line on standard error. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

PRINTF_LIKE(1, 2) void complain(const char *format, ...);

#define COMPLAIN(...) (complain(__VA_ARGS__), false)
