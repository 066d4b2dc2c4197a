/* The figure that perf prints beside a count of its own accord, such as "insn per cycle". */
#pragma once

#include "client/pmuctl/report/lines.h"

struct ratio {
    /* NULL if there is none. */
    const char *unit;
    double value;
    int decimals;
};

/* How to derive it for one series. */
struct ratio_inputs {
    const struct ratio_rule *rule;
    const struct result_series *divisor;
    bool is_clock;
};

struct ratio_inputs ratio_find(const struct results *results, const struct result_series *series);
struct ratio ratio_at(const struct ratio_inputs *inputs, const struct results *results, size_t key,
                      double count);
