#include "base/buffer.h"
#include "events/model.h"
#include "events/perf_names.h"
#include "tests/fixtures/rows.h"
#include "tests/unit/events/tests.h"

static const char *const tables[] = {"arm64", "armv7", "skylake", "mips74k", "xtensa"};

static struct model_match find(const char *model, const char *name)
{
    struct model_match match;

    ck_assert_msg(model_find_event(model_find(model), name, &match), "%s lacks %s", model, name);
    return match;
}

static void assert_row(const char *model, const struct row *row, const struct model_event *event)
{
    static const char *const other_names[] = {"intel", "probable_typo_for"};
    char name[128];

    ck_assert_str_eq(event->name, row->name);
    ck_assert_ptr_eq(find(model, row->name).event, event);
    ck_assert(event->description && *event->description);
    if (row_note(row, "level", name, sizeof(name))) {
        ck_assert_ptr_null(event->refusal);
        ck_assert_pstr_eq(event->source, name);
        return;
    }
    ck_assert_int_eq(event->refusal != NULL, strcmp(row->config, "-") == 0);
    if (row_is_raw(row))
        ck_assert_msg(event->config == row_config(row), "%s", row->name);
    else if (!event->refusal)
        ck_assert_pstr_eq(event->source, row->config);
    for (size_t i = 0; i < ARRAY_LENGTH(other_names); i++)
        if (row_note(row, other_names[i], name, sizeof(name)))
            ck_assert_ptr_eq(find(model, name).event, event);
}

START_TEST(a_table_has_exactly_the_rows_of_its_fixture)
{
    const struct model_event *event = model_find(tables[_i])->events;

    for (struct row row = rows_open(tables[_i]); rows_next(&row);) {
        ck_assert_msg(event->name, "the table ends before %s", row.name);
        assert_row(tables[_i], &row, event++);
    }
    ck_assert_ptr_null(event->name);
}
END_TEST

START_TEST(all_52_named_categories_have_their_events)
{
    size_t count = 0;

    for (struct row row = rows_open("categories"); rows_next(&row);) {
        const struct definition *category = model_find_category(model_find(row.name), row.config);
        CLEANUP(buffer_free) struct buffer events = {0};

        ck_assert_msg(category && category->description, "%s", row.config);
        for (const char *const *name = category->events; *name; name++)
            buffer_printf(&events, "%s%s", events.length ? "," : "", *name);
        ck_assert_str_eq(buffer_text(&events), row.counters);
        count++;
    }
    ck_assert_uint_eq(count, 52);
}
END_TEST

static bool is_in_a_category(const struct model *model, const char *name)
{
    for (const struct definition *definition = model->definitions; definition->name; definition++)
        for (size_t i = 0; definition->description && definition->events && definition->events[i];
             i++)
            if (strcmp(definition->events[i], name) == 0)
                return true;
    return false;
}

START_TEST(the_categories_of_armv7_mips_and_xtensa_cover_their_events)
{
    static const char *const models[] = {"armv7", "mips74k", "xtensa"};

    for (size_t i = 0; i < ARRAY_LENGTH(models); i++)
        for (struct row row = rows_open(models[i]); rows_next(&row);)
            ck_assert_msg(is_in_a_category(model_find(models[i]), row.name), "%s", row.name);
}
END_TEST

static void assert_not_hidden(const struct model *model, const struct definition *definition)
{
    struct model_match match;
    struct perf_event event;

    /* Only a model's version of a portable definition goes without a description. */
    ck_assert_int_eq(model_find_portable(model, definition->name, &(struct definition){0}),
                     !definition->description);
    ck_assert_msg(!perf_event_find(definition->name, &event), "perf hides %s", definition->name);
    if (model_find_event(model, definition->name, &match))
        ck_assert_msg(strcmp(definition->events[0], match.event->name) == 0 &&
                          !definition->events[1],
                      "an event hides %s", definition->name);
}

START_TEST(no_other_name_hides_a_category)
{
    const struct model *model;

    for (size_t i = 0; (model = model_at(i)); i++)
        for (const struct definition *definition = model->definitions;
             definition && definition->name; definition++)
            assert_not_hidden(model, definition);
}
END_TEST

START_TEST(generic_mappings_use_the_names_that_perf_lists)
{
    const struct model *model;
    struct perf_event event;

    for (size_t i = 0; (model = model_at(i)); i++) {
        for (const struct generic_mapping *entry = model->generics; entry && entry->name; entry++) {
            ck_assert_msg(perf_event_find(entry->name, &event), "%s", entry->name);
            ck_assert_str_eq(event.name, entry->name);
        }
    }
}
END_TEST

START_TEST(a_bare_name_works_unless_it_is_ambiguous)
{
    ck_assert(find("arm64", "L1D_CACHE").config == 0x04);
    ck_assert(find("skylake", "skl::l2_rqsts:miss").config == 0x3f24);
    ck_assert_uint_eq(find("skylake", "instructions_retired").config, 0xc0);
    ck_assert_uint_eq(find("skylake", "unhalted_reference_cycles").config, 0x300);
}
END_TEST

START_TEST(xtensa_masks_combine_and_a_bare_selector_has_them_all)
{
    static const char *const wrong[] = {"INSN:JX+", "INSN:", "INSN:JX+HITS", "JX", "INSN:+JX"};
    struct model_match match;

    ck_assert(find("xtensa", "insn:jx+CALLX").config == 0x000302f0);
    ck_assert(find("xtensa", "INSN").config == 0x8dff02f0);
    ck_assert_ptr_nonnull(find("xtensa", "DCACHE_MISSES").event->refusal);
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        ck_assert_msg(!model_find_event(model_find("xtensa"), wrong[i], &match), "%s", wrong[i]);
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_table_has_exactly_the_rows_of_its_fixture, 0,
                        ARRAY_LENGTH(tables));
    tcase_add_test(tests, all_52_named_categories_have_their_events);
    tcase_add_test(tests, the_categories_of_armv7_mips_and_xtensa_cover_their_events);
    tcase_add_test(tests, no_other_name_hides_a_category);
    tcase_add_test(tests, generic_mappings_use_the_names_that_perf_lists);
    tcase_add_test(tests, a_bare_name_works_unless_it_is_ambiguous);
    tcase_add_test(tests, xtensa_masks_combine_and_a_bare_selector_has_them_all);
}
