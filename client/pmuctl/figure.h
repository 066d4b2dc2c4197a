/* Numbers as people read them. A NaN gives an empty text. */
#pragma once

#include <pmud.h>

struct figure {
    char text[48];
};

/* "1234567", "12.345" or "0.00123". */
struct figure figure_plain(double number);
/* Puts commas into a number of up to 32 characters: "1,234,567". */
struct figure figure_grouped(const char *plain);
/* Both of those. */
struct figure figure_number(double number);
/* Three digits: "812", "1.20k", "34.5G". */
struct figure figure_short(double number);
/* Rounded down, so that only the whole is "100.0%". */
struct figure figure_percent(double fraction);

/* The share of the time for which a counter ran, or NaN. */
double coverage_from(enum pmud_status status, double enabled_s, double running_s);
double coverage_of(const struct pmud_series *series, size_t key);
/* A counter's value for each second, in the unit of rate_unit(). */
double rate_from(double value, const char *unit, double elapsed_s);
double rate_of(const struct pmud_reading *reading, const struct pmud_series *series, size_t key);
/* What follows a rate: "/s", " W", ... `unit` may be NULL. */
const char *rate_unit(const char *unit);
