/* The syntax of names, and the tables. The target `catalog` is slower, and goes through the rest.
 */
#include "events/model.h"
#include "events/name.h"
#include "events/perf_names.h"
#include "tests/fuzz/fuzz.h"

static void judge_terms(bool parsed, const struct event_terms *terms, const struct error *error)
{
    if (!parsed) {
        require_refusal(error);
        return;
    }
    REQUIRE(terms->count <= EVENT_TERMS_MAX);
    for (size_t i = 0; i < terms->count; i++)
        REQUIRE(*terms->terms[i].key && !strpbrk(terms->terms[i].key, "/,="));
}

static void use_terms(const char *name)
{
    struct event_terms terms;
    struct error error = {0};
    bool parsed = event_terms_parse(name, &terms, &error);

    REQUIRE(!parsed || (*terms.pmu && !strchr(terms.pmu, '/')));
    judge_terms(parsed, &terms, &error);
    if (!strchr(name, '/'))
        judge_terms(event_terms_parse_list(name, &terms, &error), &terms, &error);
}

static void use_tables(const char *name)
{
    struct perf_event event;
    struct perf_event again;
    struct model_match match;
    uint64_t config;

    if (event_name_raw_code(name, &config))
        REQUIRE(config == strtoull(name + 1, NULL, 16));
    if (perf_event_find(name, &event))
        REQUIRE(perf_event_find(event.name, &again) && again.config == event.config);
    for (size_t i = 0; model_at(i); i++)
        model_find_event(model_at(i), name, &match);
}

static void use_field(const char *layout)
{
    struct event_field field;
    uint64_t word = 0;

    if (event_field_parse(layout, &field))
        REQUIRE(field.word <= 2 && event_field_store(field, 1, &word) &&
                word == (field.bits & -field.bits));
}

static void use_name(const char *text)
{
    struct event_name name;
    struct error error = {0};

    if (!event_name_parse(text, &name, &error)) {
        require_refusal(&error);
        return;
    }
    use_terms(name.base);
    event_name_cut_modifiers(&name);
    REQUIRE(*name.base && strlen(name.base) + strlen(name.label) <= strlen(text));
    use_tables(name.base);
}

static void use_group(const char *text)
{
    struct event_group group;
    struct error error = {0};

    if (!event_group_parse(text, &group, &error)) {
        require_refusal(&error);
        return;
    }
    while (event_group_next(&group)) {
        REQUIRE(!event_name_is_group(group.member));
        use_name(group.member);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);

    use_field(text);
    use_name(text);
    use_group(text);
    free(text);
    return 0;
}
