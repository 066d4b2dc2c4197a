/* Counts the worker's known work in each way that the self-test judges. */
#pragma once

#include "client/pmuctl/command.h"
#include "client/pmuctl/selftest/judge.h"
#include "client/pmuctl/selftest/worker.h"

/*
 * `counters` is how many the worker's CPU has. What the daemon refuses to count is noted as
 * missing. Fails if the daemon or the worker is lost, or a signal asks pmuctl to end.
 */
bool measure(struct context *context, struct worker *worker, size_t counters,
             struct measurements *out);
