#include "client/pmuctl/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "base/macros.h"

/* Past this a double no longer has every digit. */
#define MAX_PLAIN 1e15

static struct figure grouped(const char *plain)
{
    struct figure figure = {{0}};
    size_t sign = *plain == '-';
    size_t whole = strcspn(plain, ".");
    char *out = figure.text;

    for (size_t i = 0; plain[i]; i++) {
        if (i > sign && i < whole && (whole - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain[i];
    }
    return figure;
}

struct figure figure_number(double number)
{
    struct figure figure = {{0}};

    if (isnan(number))
        return figure;
    if (fabs(number) >= MAX_PLAIN || fabs(number) < 1) {
        snprintf(figure.text, sizeof(figure.text), "%.*g", fabs(number) < 1 ? 4 : 15, number);
        return figure;
    }
    snprintf(figure.text, sizeof(figure.text), "%.*f", number == floor(number) ? 0 : 3, number);
    return grouped(figure.text);
}

struct figure figure_value(const struct pmud_series *series, size_t key)
{
    struct figure figure = {"-"};
    uint64_t count;
    double value = pmud_series_value(series, key);

    if (!pmud_series_count(series, key, &count))
        return isnan(value) ? figure : figure_number(value);
    snprintf(figure.text, sizeof(figure.text), "%" PRIu64, count);
    return grouped(figure.text);
}

struct figure figure_short(double number)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    struct figure figure = {{0}};
    size_t prefix = 0;

    for (; fabs(number) >= 999.5 && prefix + 1 < ARRAY_LENGTH(prefixes); prefix++)
        number /= 1000;

    double size = fabs(number);
    int decimals = size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;

    if (size > 0 && size < 0.01)
        snprintf(figure.text, sizeof(figure.text), "%.2g", number);
    else if (!isnan(number))
        snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, number, prefixes[prefix]);
    return figure;
}

struct figure figure_percent(double fraction)
{
    struct figure figure = {{0}};

    if (!isnan(fraction))
        snprintf(figure.text, sizeof(figure.text), "%.1f%%", floor(fraction * 1000 + 1e-6) / 10);
    return figure;
}

double coverage_of(const struct pmud_series *series, size_t key)
{
    double enabled_s = pmud_series_enabled_s(series, key);

    if (pmud_series_status(series, key) == PMUD_STATUS_EXACT)
        return 1;

    double coverage = enabled_s > 0 ? pmud_series_running_s(series, key) / enabled_s : NAN;

    /* Groups are read one after another, so their times can add up to a little over the span. */
    return coverage > 1 ? 1 : coverage;
}

static bool has_unit(const struct pmud_series *series, const char *unit)
{
    return pmud_series_unit(series) && ascii_equal_nocase(pmud_series_unit(series), unit);
}

double rate_of(const struct pmud_reading *reading, const struct pmud_series *series, size_t key)
{
    double elapsed_s = pmud_reading_elapsed_s(reading);
    double scale = has_unit(series, "ns") ? 1e-9 : 1;

    return elapsed_s > 0 ? pmud_series_value(series, key) * scale / elapsed_s : NAN;
}

const char *rate_unit(const struct pmud_series *series)
{
    if (has_unit(series, "ns"))
        return " CPUs";
    return has_unit(series, "joules") ? " W" : "/s";
}
