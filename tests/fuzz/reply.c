#include "client/lib/reply.h"
#include "client/lib/listing.h"
#include "client/lib/reading.h"
#include "tests/fuzz/fuzz.h"

/* Lets the sanitizer see whether a text ends inside its memory. */
static void touch(const char *text)
{
    REQUIRE(!text || strlen(text) <= MESSAGE_MAX_LENGTH);
}

static void use_key(const struct pmud_series *series, size_t key)
{
    uint64_t count;

    REQUIRE(pmud_status_name(pmud_series_status(series, key)));
    if (pmud_series_count(series, key, &count))
        REQUIRE(pmud_series_value(series, key) == (double)count);
    if (pmud_series_text(series, key))
        REQUIRE(strtod(pmud_series_text(series, key), NULL) == pmud_series_value(series, key));
    pmud_series_enabled_s(series, key);
    pmud_series_running_s(series, key);
}

static void use_series(const struct pmud_reading *reading, const struct pmud_series *series)
{
    REQUIRE(pmud_reading_find(reading, pmud_series_name(series)));
    touch(pmud_series_unit(series));
    touch(pmud_series_reason(series));
    touch(pmud_series_cause(series, PMUD_TOTAL, 0));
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

static void use_reply(struct message reply)
{
    struct pmud_error error = {0};
    struct message result = reply_result(reply, &error);

    REQUIRE(result.json || error.code != PMUD_OK);
    use_listing(listing_parse(result, &error));
    use_reading(reading_parse(result, &error));
}

static void use_batch(struct message batch)
{
    struct span rest = json_scan_inside(batch.text);

    for (size_t i = 0; i < json_array_size(batch.json); i++)
        use_reply((struct message){json_array_get(batch.json, i), json_scan_next(&rest).value});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = {(const char *)data, size};
    enum reply_kind kind = reply_classify(text);
    CLEANUP(message_free) struct message message;
    struct pmud_error error = {0};

    if (!message_parse(&message, text, &error))
        REQUIRE(error.code == PMUD_ERROR_PROTOCOL);
    else if (kind == REPLY_TO_SUBSCRIPTION)
        use_reading(reply_sample(message, &error));
    else if (!reply_answers(message, 1,
                            json_is_array(message.json) ? json_array_size(message.json) : 1))
        reply_explain_stray(message, &error);
    else if (json_is_array(message.json))
        use_batch(message);
    else
        use_reply(message);
    return 0;
}
