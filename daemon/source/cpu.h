/* Counts whole CPUs: those of the session's list. */
#pragma once

#include "daemon/source/source.h"

struct source *cpu_source_new(struct source_context *context, struct error *error);
