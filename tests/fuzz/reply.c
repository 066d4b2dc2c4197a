#include <jansson.h>

#include "client/lib/listing.h"
#include "client/lib/reading.h"
#include "client/lib/reply.h"
#include "tests/fuzz/fuzz.h"

/* Lets the sanitizer see whether a text ends inside its memory. */
static void touch(const char *text)
{
    REQUIRE(!text || strlen(text) <= DOCUMENT_MAX_LENGTH);
}

static void use_key(const struct pmud_series *series, size_t key)
{
    uint64_t count;

    REQUIRE(pmud_status_name(pmud_series_status(series, key)));
    if (pmud_series_count(series, key, &count))
        REQUIRE(pmud_series_value(series, key) == (double)count);
    touch(pmud_series_text(series, key));
    pmud_series_enabled_s(series, key);
    pmud_series_running_s(series, key);
}

static void use_series(const struct pmud_reading *reading, const struct pmud_series *series)
{
    REQUIRE(pmud_reading_find(reading, pmud_series_name(series)));
    touch(pmud_series_unit(series));
    touch(pmud_series_reason(series));
    pmud_series_raw(series);
    pmud_series_error(series);
    use_key(series, PMUD_TOTAL);
    for (size_t key = 0; key < pmud_reading_key_count(reading); key++)
        use_key(series, key);
}

static void use_reading(struct pmud_reading *reading)
{
    if (!reading)
        return;
    REQUIRE(pmud_reading_session(reading) && pmud_by_name(pmud_reading_by(reading)));
    touch(pmud_reading_json(reading));
    touch(pmud_reading_isolated(reading));
    for (size_t i = 0; i < pmud_reading_key_count(reading); i++)
        REQUIRE(pmud_reading_key(reading, i));
    for (size_t i = 0; i < pmud_reading_skipped_count(reading); i++)
        REQUIRE(pmud_reading_skipped(reading, i));
    for (size_t i = 0; i < pmud_reading_counter_count(reading); i++)
        use_series(reading, pmud_reading_counter(reading, i));
    for (size_t i = 0; i < pmud_reading_metric_count(reading); i++)
        use_series(reading, pmud_reading_metric(reading, i));
    pmud_reading_free(reading);
}

static void use_listing(struct pmud_listing *listing)
{
    for (size_t i = 0; listing && i < pmud_listing_count(listing); i++) {
        REQUIRE(pmud_listing_session(listing, i));
        REQUIRE(pmud_listing_target(listing, i) <= PMUD_TARGET_CGROUPS);
    }
    pmud_listing_free(listing);
}

static void use_reply(struct document *message, const struct node *reply)
{
    struct pmud_error error = {0};
    const struct node *result = reply_result(reply, &error);

    REQUIRE(result || error.code != PMUD_OK);
    use_listing(listing_parse(message, result, &error));
    use_reading(reading_parse(message, result, &error));
}

static void use_message(struct document *message)
{
    const struct node *top = message->nodes;
    struct pmud_error error;

    if (reply_is_for_subscriber(message))
        use_reading(reply_sample(message, &error));
    else if (!reply_answers(message, 1, top->type == NODE_ARRAY ? node_count(top) : 1))
        reply_explain_stray(message, &error);
    else if (top->type != NODE_ARRAY)
        use_reply(message, top);
    else
        for (const struct node *reply = top + 1; reply < node_next(top); reply = node_next(reply))
            use_reply(message, reply);
}

/* The library has its own JSON parser, which must take what jansson takes, short of its limits. */
static void require_not_json(const char *text, size_t size)
{
    size_t brackets = 0;

    for (size_t i = 0; i < size; i++)
        brackets += text[i] == '[' || text[i] == '{';
    if (brackets < 16 && !memchr(text, '\0', size))
        REQUIRE(!json_loadb(text, size, 0, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pmud_error error = {0};
    struct document *message = document_parse((const char *)data, size, &error);

    if (message) {
        use_message(message);
    } else {
        REQUIRE(error.code == PMUD_ERROR_PROTOCOL);
        require_not_json((const char *)data, size);
    }
    document_release(message);
    return 0;
}
