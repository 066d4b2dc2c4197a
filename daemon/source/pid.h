/* Counts one process with its threads and descendants, into a row under no key. */
#pragma once

#include "daemon/source/process/process.h"
#include "daemon/source/source.h"

struct source *pid_source_new(struct source_context *context, const struct process_target *target,
                              struct error *error);
