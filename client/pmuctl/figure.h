/* Numbers as people read them. A NaN gives an empty text. */
#pragma once

#include <pmud.h>

struct figure {
    char text[48];
};

/* "1,234,567", "12.345" or "0.00123". */
struct figure figure_number(double number);
/* A series' value with every digit of a count, or "-". */
struct figure figure_value(const struct pmud_series *series, size_t key);
/* Three digits: "812", "1.20k", "34.5G". */
struct figure figure_short(double number);
/* Rounded down, so that only the whole is "100.0%". */
struct figure figure_percent(double fraction);

/* The share of the time for which a counter ran, or NaN. */
double coverage_of(const struct pmud_series *series, size_t key);
/* A counter's value for each second, in the unit of rate_unit(). */
double rate_of(const struct pmud_reading *reading, const struct pmud_series *series, size_t key);
/* What follows a rate: "/s", " W", ... */
const char *rate_unit(const struct pmud_series *series);
