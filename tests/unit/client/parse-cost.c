/* Prints what it costs to parse a reading and fetch every value, with libpmud and with jansson. */
#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/random.h"
#include "client/lib/deadline.h"
#include "client/lib/reading.h"

#define ROUNDS 101

static void write_reading(struct buffer *out, size_t cpus, size_t events)
{
    struct random random = {1};

    buffer_append_text(out, "{\"session\":\"s\",\"by\":\"cpu\",\"keys\":[0");
    for (size_t cpu = 1; cpu < cpus; cpu++)
        buffer_printf(out, ",%zu", cpu);
    buffer_append_text(out, "],\"counters\":{");
    for (size_t event = 0; event < events; event++) {
        buffer_printf(out,
                      "%s\"event-%zu\":{\"status\":\"exact\",\"value\":123456789012,"
                      "\"enabled_s\":2.000426,\"running_s\":2.000426,\"values\":",
                      event ? "," : "", event);
        for (size_t cpu = 0; cpu < cpus; cpu++) {
            buffer_append_text(out, cpu ? "," : "[");
            buffer_append_u64(out, random_below(&random, UINT64_C(10000000000)));
        }
        buffer_append_text(out, "]}");
    }
    buffer_append_text(out, "}}");
}

static double sum_with_libpmud(const struct buffer *text)
{
    CLEANUP(release_document)
    struct document *document = document_parse(text->data, text->length, NULL);
    struct pmud_reading *reading = document ? reading_parse(document, document->nodes, NULL) : NULL;
    double sum = 0;

    for (size_t i = 0; reading && i < pmud_reading_counter_count(reading); i++) {
        for (size_t key = 0; key < pmud_reading_key_count(reading); key++)
            sum += pmud_series_value(pmud_reading_counter(reading, i), key);
    }
    pmud_reading_free(reading);
    return sum;
}

static double sum_with_jansson(const struct buffer *text)
{
    json_auto_t *reading = json_loadb(text->data, text->length, 0, NULL);
    const char *name;
    json_t *counter;
    double sum = 0;

    json_object_foreach (json_object_get(reading, "counters"), name, counter) {
        const json_t *values = json_object_get(counter, "values");

        for (size_t key = 0; key < json_array_size(values); key++)
            sum += json_number_value(json_array_get(values, key));
    }
    return sum;
}

/* The best round, since anything else on the machine can only add time. */
static double cost_us(double (*add_up)(const struct buffer *), const struct buffer *text,
                      double *sum)
{
    uint64_t best = UINT64_MAX;

    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t start = deadline_clock_ns();

        *sum = add_up(text);

        uint64_t spent = deadline_clock_ns() - start;

        best = spent < best ? spent : best;
    }
    return (double)best / NS_PER_US;
}

static bool compare(size_t cpus, size_t events)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    double sums[2];

    write_reading(&text, cpus, events);
    printf("%4zu %6zu %7zu %10.1f %10.1f\n", cpus, events, text.length,
           cost_us(sum_with_libpmud, &text, &sums[0]), cost_us(sum_with_jansson, &text, &sums[1]));
    return sums[0] > 0 && sums[0] == sums[1];
}

int main(void)
{
    puts("CPUs events   bytes libpmud/us jansson/us");
    return compare(2, 8) && compare(256, 32) ? EXIT_SUCCESS : EXIT_FAILURE;
}
