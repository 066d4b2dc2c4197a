/* Runs a known number of user instructions, and prints that number. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/guest/workload/periodic.h"

#define MOST_INSTRUCTIONS 1e15
#define MOST_SECONDS 86400

static _Noreturn void usage(void)
{
    fputs("Usage: workload INSTRUCTIONS\n"
          "       workload PERIOD_MS DUTY_PERCENT SECONDS\n"
          "       workload bursts PERIOD_MS INSTRUCTIONS SECONDS\n"
          "All are positive numbers, and may have fractions.\n",
          stderr);
    exit(2);
}

static double number(const char *text, double most)
{
    char *end;
    double value = strtod(text, &end);

    if (*end || !(value > 0 && value <= most))
        usage();
    return value;
}

static uint64_t run_periodically(char **words)
{
    uint64_t period_ns = (uint64_t)(number(words[0], MOST_SECONDS * 1e3) * 1e6);
    double duty = number(words[1], 100) / 100;
    uint64_t duration_ns = (uint64_t)(number(words[2], MOST_SECONDS) * 1e9);

    if (period_ns == 0)
        usage();
    return spin_periodically(period_ns, duty, duration_ns);
}

static uint64_t run_in_bursts(char **words)
{
    uint64_t period_ns = (uint64_t)(number(words[0], MOST_SECONDS * 1e3) * 1e6);

    if (period_ns == 0)
        usage();
    return spin_in_bursts(period_ns, (uint64_t)number(words[1], MOST_INSTRUCTIONS),
                          (uint64_t)(number(words[2], MOST_SECONDS) * 1e9));
}

int main(int argc, char **argv)
{
    if (argc == 2)
        printf("%" PRIu64 "\n", spin((uint64_t)number(argv[1], MOST_INSTRUCTIONS)));
    else if (argc == 4)
        printf("%" PRIu64 "\n", run_periodically(argv + 1));
    else if (argc == 5 && strcmp(argv[1], "bursts") == 0)
        printf("%" PRIu64 "\n", run_in_bursts(argv + 2));
    else
        usage();
    return EXIT_SUCCESS;
}
