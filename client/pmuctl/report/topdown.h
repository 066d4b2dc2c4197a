/* Top-down's shares as a tree with bars, and what to count next. */
#pragma once

#include "client/pmuctl/output.h"
#include "client/pmuctl/report/results.h"

/* Whether a tree has this series' total. */
bool topdown_shows(const struct results *results, const struct result_series *series);
/* Prints a tree for each set of the four shares that has values, after a blank line. */
void topdown_print(const struct results *results, struct output *output);
