/* Dividing a CPU's counters between kinds of target. */
#include "daemon/mux/divide.h"
#include "tests/unit/mux/parts.h"

#define GENERAL 0x3f
#define FIXED 0x100

static struct tenant wanting(size_t events, counter_mask allowed, bool pinned)
{
    struct tenant tenant = {.pinned = pinned};

    demand_add(&tenant.demand, allowed, events);
    return tenant;
}

static const struct {
    size_t wanted[3];
    bool last_is_pinned;
    unsigned granted[3];
} divisions[] = {
    {{3, 2, 1}, false, {3, 2, 1}},
    /* The kernel rotates the first tenant, which therefore needs a majority. */
    {{20, 20, 20}, false, {4, 1, 1}},
    {{1, 20, 20}, false, {1, 3, 2}},
    {{20, 20, 3}, true, {2, 1, 3}},
    {{20, 20, 6}, true, {0, 0, 6}},
};

START_TEST(shares_are_disjoint_and_pinned_ones_come_first)
{
    struct tenant tenants[3];
    counter_mask taken = 0;
    bool all_fit = true;

    for (size_t i = 0; i < 3; i++) {
        tenants[i] =
            wanting(divisions[_i].wanted[i], GENERAL, i == 2 && divisions[_i].last_is_pinned);
        all_fit &= divisions[_i].granted[i] == divisions[_i].wanted[i];
    }
    ck_assert(divide(tenants, 3, (struct estate){GENERAL, GENERAL, false}) == all_fit);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_uint_eq(counter_count(tenants[i].share), divisions[_i].granted[i]);
        ck_assert_uint_eq(tenants[i].share & taken, 0);
        ck_assert(tenants[i].starved == !divisions[_i].granted[i]);
        taken |= tenants[i].share;
    }
}
END_TEST

START_TEST(a_tenant_with_pairs_gets_two_counters_before_another_gets_a_majority)
{
    struct tenant tenants[] = {wanting(20, 0xf, false), wanting(6, 0xf, false)};

    tenants[1].paired = true;
    divide(tenants, 2, (struct estate){0xf, 0xf, false});
    ck_assert_uint_eq(counter_count(tenants[1].share), 2);
}
END_TEST

START_TEST(a_counter_that_nobody_wants_goes_to_a_rotation)
{
    struct tenant tenant = wanting(_i ? 7 : 6, GENERAL, false);

    divide(&tenant, 1, (struct estate){GENERAL | FIXED, GENERAL, false});
    ck_assert_uint_eq(tenant.share, _i ? GENERAL | FIXED : GENERAL);
}
END_TEST

START_TEST(targets_that_run_in_turn_need_only_the_larger_demand)
{
    struct tenant first = wanting(3, GENERAL, false);
    struct tenant second = wanting(2, GENERAL, false);

    demand_add(&second.demand, FIXED, 1);
    demand_cover(&first.demand, &second.demand);
    ck_assert_uint_eq(demand_size(&first.demand), 4);
}
END_TEST

void add_dividing_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shares_are_disjoint_and_pinned_ones_come_first, 0,
                        ARRAY_LENGTH(divisions));
    tcase_add_test(tests, a_tenant_with_pairs_gets_two_counters_before_another_gets_a_majority);
    tcase_add_loop_test(tests, a_counter_that_nobody_wants_goes_to_a_rotation, 0, 2);
    tcase_add_test(tests, targets_that_run_in_turn_need_only_the_larger_demand);
}
