#include "client/pmuctl/figure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "base/macros.h"

/* Past this a double no longer has every digit. */
#define MAX_PLAIN 1e15

struct figure figure_grouped(const char *plain)
{
    struct figure figure = {{0}};
    size_t sign = *plain == '-';
    size_t whole = sign + strspn(plain + sign, "0123456789");
    char *out = figure.text;

    for (size_t i = 0; plain[i]; i++) {
        if (i > sign && i < whole && (whole - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain[i];
    }
    return figure;
}

struct figure figure_plain(double number)
{
    struct figure figure = {{0}};

    if (isnan(number))
        return figure;
    if (fabs(number) < 1)
        snprintf(figure.text, sizeof(figure.text), "%.4g", number);
    else if (fabs(number) >= MAX_PLAIN)
        snprintf(figure.text, sizeof(figure.text), "%.15g", number);
    else
        snprintf(figure.text, sizeof(figure.text), "%.*f", number == floor(number) ? 0 : 3, number);
    return figure;
}

struct figure figure_number(double number)
{
    return figure_grouped(figure_plain(number).text);
}

static int decimals_for_three_digits(double size)
{
    if (size >= 99.95 || size == 0)
        return 0;
    if (size >= 9.995)
        return 1;
    return size >= 0.9995 ? 2 : 3;
}

struct figure figure_short(double number)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    struct figure figure = {{0}};
    size_t prefix = 0;

    for (; fabs(number) >= 999.5 && prefix + 1 < ARRAY_LENGTH(prefixes); prefix++)
        number /= 1000;

    double size = fabs(number);
    int decimals = decimals_for_three_digits(size);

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

double coverage_from(enum pmud_status status, double enabled_s, double running_s)
{
    if (status == PMUD_STATUS_EXACT)
        return 1;
    if (isnan(enabled_s) || isnan(running_s) || enabled_s <= 0)
        return NAN;
    /* Groups are read one after another, so their times can add up to a little over the span. */
    return fmin(running_s / enabled_s, 1);
}

double coverage_of(const struct pmud_series *series, size_t key)
{
    return coverage_from(pmud_series_status(series, key), pmud_series_enabled_s(series, key),
                         pmud_series_running_s(series, key));
}

static bool is_unit(const char *unit, const char *name)
{
    return unit && ascii_equal_nocase(unit, name);
}

double rate_from(double value, const char *unit, double elapsed_s)
{
    double scale = is_unit(unit, "ns") ? 1e-9 : 1;

    return elapsed_s > 0 ? value * scale / elapsed_s : NAN;
}

double rate_of(const struct pmud_reading *reading, const struct pmud_series *series, size_t key)
{
    return rate_from(pmud_series_value(series, key), pmud_series_unit(series),
                     pmud_reading_elapsed_s(reading));
}

const char *rate_unit(const char *unit)
{
    if (is_unit(unit, "ns"))
        return " CPUs";
    return is_unit(unit, "joules") ? " W" : "/s";
}
