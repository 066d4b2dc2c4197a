/* Dividing a CPU's counters between kinds of target. */
#include "daemon/mux/divide.h"
#include "tests/unit/mux/parts.h"

#define GENERAL 0x3f
#define FIXED 0x100

static struct consumer wanting(size_t events, counter_mask allowed, bool pinned)
{
    struct consumer consumer = {.pinned = pinned};

    demand_add(&consumer.demand, allowed, events);
    return consumer;
}

static const struct {
    size_t wanted[3];
    bool last_is_pinned;
    unsigned granted[3];
} divisions[] = {
    {{3, 2, 1}, false, {3, 2, 1}},
    /* The kernel rotates the first consumer, which therefore needs a majority. */
    {{20, 20, 20}, false, {4, 1, 1}},
    {{1, 20, 20}, false, {1, 3, 2}},
    {{20, 20, 3}, true, {2, 1, 3}},
    {{20, 20, 6}, true, {0, 0, 6}},
};

START_TEST(shares_are_disjoint_and_pinned_ones_come_first)
{
    struct consumer consumers[3];
    counter_mask taken = 0;
    bool all_fit = true;

    for (size_t i = 0; i < 3; i++) {
        consumers[i] =
            wanting(divisions[_i].wanted[i], GENERAL, i == 2 && divisions[_i].last_is_pinned);
        all_fit &= divisions[_i].granted[i] == divisions[_i].wanted[i];
    }
    ck_assert(divide(consumers, 3, (struct counter_pool){GENERAL, GENERAL, false}) == all_fit);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_uint_eq(counter_count(consumers[i].share), divisions[_i].granted[i]);
        ck_assert_uint_eq(consumers[i].share & taken, 0);
        ck_assert(consumers[i].starved == !divisions[_i].granted[i]);
        taken |= consumers[i].share;
    }
}
END_TEST

START_TEST(a_consumer_with_pairs_gets_two_counters_before_another_gets_a_majority)
{
    struct consumer consumers[] = {wanting(20, 0xf, false), wanting(6, 0xf, false)};

    consumers[1].largest_group = 2;
    divide(consumers, 2, (struct counter_pool){0xf, 0xf, false});
    ck_assert_uint_eq(counter_count(consumers[1].share), 2);
}
END_TEST

START_TEST(a_counter_that_nobody_wants_goes_to_a_rotation)
{
    struct consumer consumer = wanting(_i ? 7 : 6, GENERAL, false);

    divide(&consumer, 1, (struct counter_pool){GENERAL | FIXED, GENERAL, false});
    ck_assert_uint_eq(consumer.share, _i ? GENERAL | FIXED : GENERAL);
}
END_TEST

START_TEST(targets_that_run_in_turn_need_only_the_larger_demand)
{
    struct consumer first = wanting(3, GENERAL, false);
    struct consumer second = wanting(2, GENERAL, false);

    demand_add(&second.demand, FIXED, 1);
    demand_cover(&first.demand, &second.demand);
    ck_assert_uint_eq(demand_size(&first.demand), 4);
}
END_TEST

void add_dividing_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shares_are_disjoint_and_pinned_ones_come_first, 0,
                        ARRAY_LENGTH(divisions));
    tcase_add_test(tests, a_consumer_with_pairs_gets_two_counters_before_another_gets_a_majority);
    tcase_add_loop_test(tests, a_counter_that_nobody_wants_goes_to_a_rotation, 0, 2);
    tcase_add_test(tests, targets_that_run_in_turn_need_only_the_larger_demand);
}
