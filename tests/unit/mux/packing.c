/* Assignment events on counters, and packing them into groups. */
#include "base/random.h"
#include "daemon/mux/pack.h"
#include "tests/unit/mux/parts.h"

#define FOUR 0xf
#define EVEN 0x5
#define ODD 0xa
#define ITEMS_MAX 24

/* Tries every way. */
static bool can_assign(const counter_mask *allowed, size_t count, counter_mask vacant)
{
    for (counter_mask rest = count ? *allowed & vacant : 0; rest; rest &= rest - 1)
        if (can_assign(allowed + 1, count - 1, vacant & ~(rest & -rest)))
            return true;
    return count == 0;
}

START_TEST(an_event_is_assigned_whenever_any_arrangement_has_room)
{
    struct random random = {1};

    for (unsigned round = 0; round < 300; round++) {
        counter_mask available = random_below(&random, 128) | 1;
        counter_mask allowed[PACK_COUNTERS_MAX];
        counter_mask used = 0;
        struct assignment assignment;

        assignment_init(&assignment, available);
        for (unsigned attempt = 0; attempt < 10; attempt++) {
            size_t count = assignment.count;

            allowed[count] = random_below(&random, 128);
            allowed[count] &= random_below(&random, 128);
            ck_assert(assignment_add(&assignment, allowed[count]) ==
                      can_assign(allowed, count + 1, available));
        }
        for (size_t i = 0; i < assignment.count; i++) {
            ck_assert(assignment_counter(&assignment, i) & allowed[i] & available & ~used);
            used |= assignment_counter(&assignment, i);
        }
    }
}
END_TEST

static size_t pack(struct pack_item *items, size_t count, counter_mask available)
{
    size_t groups = 0;

    ck_assert(pack_items(items, count, available, &groups));
    return groups;
}

START_TEST(free_events_fill_the_counters_that_constrained_ones_leave)
{
    struct pack_item items[12];

    for (size_t i = 0; i < ARRAY_LENGTH(items); i++)
        items[i] = (struct pack_item){.event = i, .allowed = i < 4 ? FOUR : i < 6 ? ODD : EVEN};
    ck_assert_uint_eq(pack(items, ARRAY_LENGTH(items), FOUR), 3);
}
END_TEST

START_TEST(equal_events_share_a_counter_and_uncountable_ones_get_none)
{
    struct pack_item items[] = {
        {.event = 0, .allowed = 1}, {.event = 0, .allowed = 1}, {.event = 2, .allowed = 0x10}};

    ck_assert_uint_eq(pack(items, ARRAY_LENGTH(items), FOUR), 1);
    ck_assert_uint_eq(items[0].group, items[1].group);
    ck_assert_uint_eq(items[2].group, PACK_NOWHERE);
}
END_TEST

START_TEST(a_category_stays_whole_if_it_fits_and_is_split_if_not)
{
    struct pack_item items[11];

    for (size_t i = 0; i < ARRAY_LENGTH(items); i++)
        items[i] = (struct pack_item){.event = i, .allowed = FOUR, .bundle = i < 6 ? 1 + i % 2 : 3};
    ck_assert_uint_eq(pack(items, ARRAY_LENGTH(items), FOUR), 3);
    for (size_t i = 0; i < 6; i++)
        ck_assert_uint_eq(items[i].group, items[i % 2].group);
}
END_TEST

START_TEST(an_event_is_counted_twice_for_a_metric_but_not_for_a_category)
{
    bool tight = _i;
    struct pack_item items[] = {
        {0, FOUR, .bundle = 1, .tight = false}, {1, FOUR, .bundle = 1, .tight = false},
        {2, FOUR, .bundle = 1, .tight = false}, {3, FOUR, .bundle = 1, .tight = false},
        {0, FOUR, .bundle = 2, .tight = tight}, {5, FOUR, .bundle = 2, .tight = tight},
    };

    ck_assert_uint_eq(pack(items, ARRAY_LENGTH(items), FOUR), 2);
    ck_assert_uint_eq(items[4].group, items[tight ? 5 : 0].group);
}
END_TEST

static bool fit_at_once(const struct pack_item *items, size_t first, size_t second)
{
    struct assignment assignment;

    assignment_init(&assignment, FOUR);
    for (size_t i = 0; i < ITEMS_MAX; i++)
        if ((items[i].group == first || items[i].group == second) &&
            !assignment_add(&assignment, items[i].allowed))
            return false;
    return true;
}

/* The kernel's rotation is only even if it runs one group at a time. */
START_TEST(every_group_fits_and_no_two_fit_together)
{
    static const counter_mask choices[] = {FOUR, FOUR, EVEN, ODD, 0x4};
    struct random random = {2};

    for (unsigned round = 0; round < 100; round++) {
        struct pack_item items[ITEMS_MAX];

        for (size_t i = 0; i < ITEMS_MAX; i++) {
            items[i] = (struct pack_item){.event = i, .bundle = random_below(&random, 9)};
            items[i].allowed = choices[random_below(&random, ARRAY_LENGTH(choices))];
        }

        size_t groups = pack(items, ITEMS_MAX, FOUR);

        for (size_t i = 0; i < ITEMS_MAX; i++)
            ck_assert_uint_lt(items[i].group, groups);
        for (size_t first = 0; first < groups; first++)
            for (size_t second = first; second < groups; second++)
                ck_assert(fit_at_once(items, first, second) == (first == second));
    }
}
END_TEST

void add_packing_tests(TCase *tests)
{
    tcase_add_test(tests, an_event_is_assigned_whenever_any_arrangement_has_room);
    tcase_add_test(tests, free_events_fill_the_counters_that_constrained_ones_leave);
    tcase_add_test(tests, equal_events_share_a_counter_and_uncountable_ones_get_none);
    tcase_add_test(tests, a_category_stays_whole_if_it_fits_and_is_split_if_not);
    tcase_add_loop_test(tests, an_event_is_counted_twice_for_a_metric_but_not_for_a_category, 0, 2);
    tcase_add_test(tests, every_group_fits_and_no_two_fit_together);
}
