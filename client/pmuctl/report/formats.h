/* Results for programs. */
#pragma once

#include "client/pmuctl/report/lines.h"

/* --csv */
void csv_print(const struct lines *lines, struct buffer *out);
/* --json */
void json_print(const struct lines *lines, struct buffer *out);
/* -x and -j */
void perf_print(const struct lines *lines, struct buffer *out);
