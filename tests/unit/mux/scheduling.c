/* The moves that keep groups rotating. */
#include "daemon/mux/schedule.h"
#include "tests/unit/mux/parts.h"

#define GROUPS_MAX 8
#define INTERVALS 50

static struct schedule schedule_of(size_t groups)
{
    return (struct schedule){.random = {groups}, .groups = groups, .tick_ns = 4 * NS_PER_MS};
}

struct interval {
    uint64_t length_ns;
    size_t shifts;
    unsigned marks;
};

static struct interval shift_through_interval(struct schedule *schedule)
{
    struct interval interval = {0};
    bool delay_group_on = false;

    for (;;) {
        struct schedule_move move = schedule_next_shift(schedule);

        ck_assert(delay_group_on == !!(move.actions & SCHEDULE_DELAY_GROUP_OFF));
        if (move.actions & SCHEDULE_CLOSE)
            return interval;
        delay_group_on = move.actions & SCHEDULE_DELAY_GROUP_ON;
        /* An interval's first shift is a jump of any size, even none. */
        interval.shifts += delay_group_on || !interval.length_ns;
        interval.marks += !!(move.actions & SCHEDULE_MARK);
        interval.length_ns += move.wait_ns;
    }
}

START_TEST(an_interval_of_about_a_second_goes_through_every_phase_equally)
{
    struct schedule schedule = schedule_of((size_t)_i);

    schedule.disagreement = -1;
    for (unsigned i = 0; i < INTERVALS; i++) {
        struct interval interval = shift_through_interval(&schedule);

        ck_assert_uint_eq(interval.shifts % schedule.groups, 0);
        ck_assert_uint_eq(interval.marks, 1);
        /* The first two are short. */
        ck_assert_uint_ge(interval.length_ns, i < 2 ? NS_PER_S / 4 : NS_PER_S / 2);
        ck_assert_uint_le(interval.length_ns, i < 2 ? NS_PER_S * 3 / 4 : 2 * NS_PER_S);
    }
}
END_TEST

START_TEST(the_pace_stays_while_intervals_differ_a_little)
{
    struct schedule schedule = schedule_of(4);
    unsigned changes = 0;

    schedule.disagreement = _i ? 1 : 0.1;
    shift_through_interval(&schedule);
    for (unsigned i = 0; i < INTERVALS; i++) {
        uint64_t dwell_ns = schedule.dwell_ns;

        shift_through_interval(&schedule);
        changes += schedule.dwell_ns != dwell_ns;
    }
    ck_assert(_i ? changes > INTERVALS / 4 : changes == 0);
}
END_TEST

START_TEST(most_intervals_begin_with_a_jump_only_if_they_could_hide_a_lock)
{
    struct schedule schedule = schedule_of(4);
    unsigned changes = 0;
    uint64_t length_ns = 0;

    schedule.disagreement = _i ? 0 : 0.1;
    for (unsigned i = 0; i < INTERVALS; i++) {
        struct interval interval = shift_through_interval(&schedule);

        changes += i > 2 && interval.length_ns != length_ns;
        length_ns = interval.length_ns;
    }
    ck_assert(_i ? changes > INTERVALS / 2 : changes < INTERVALS / 2);
}
END_TEST

START_TEST(turns_give_every_group_the_same_time_in_each_interval)
{
    struct schedule schedule = schedule_of((size_t)_i);
    uint64_t times[GROUPS_MAX] = {0};

    for (unsigned closed = 0; closed < INTERVALS;) {
        struct schedule_move move = schedule_next_turn(&schedule, schedule_cgroup_turn_ns(1));

        for (size_t group = 0; move.actions & SCHEDULE_CLOSE && group < schedule.groups; group++)
            ck_assert_uint_eq(times[group], times[0]);
        closed += !!(move.actions & SCHEDULE_CLOSE);
        times[move.group] += move.wait_ns;
    }
}
END_TEST

START_TEST(a_thousand_cgroups_switch_no_more_than_a_few_hundred_times_a_second)
{
    struct schedule schedule = schedule_of(3);

    ck_assert_uint_le(1000 * NS_PER_S /
                          schedule_next_turn(&schedule, schedule_cgroup_turn_ns(1000)).wait_ns,
                      300);
}
END_TEST

START_TEST(stepping_stops_and_starts_when_intervals_disagree)
{
    struct schedule schedule = schedule_of(4);

    schedule.disagreement = 1;
    for (unsigned i = 0; i < INTERVALS; i++)
        ck_assert((shift_through_interval(&schedule).shifts == 1) == (i / 2 % 2 == 1));
}
END_TEST

START_TEST(a_rotation_that_is_left_alone_is_still_tested_for_a_lock)
{
    struct schedule schedule = schedule_of(4);
    unsigned jumps = 0;

    schedule.disagreement = 1;
    for (unsigned i = 0; i < 3; i++)
        shift_through_interval(&schedule);
    schedule.disagreement = 0.1;
    for (unsigned closed = 0; closed < INTERVALS;) {
        unsigned actions = schedule_next_shift(&schedule).actions;

        closed += !!(actions & SCHEDULE_CLOSE);
        jumps += !!(actions & SCHEDULE_DELAY_GROUP_ON);
    }
    ck_assert_uint_ge(jumps, 3);
    ck_assert_uint_le(jumps, INTERVALS / 10);
}
END_TEST

void add_scheduling_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_interval_of_about_a_second_goes_through_every_phase_equally, 2,
                        GROUPS_MAX + 1);
    tcase_add_loop_test(tests, the_pace_stays_while_intervals_differ_a_little, 0, 2);
    tcase_add_loop_test(tests, most_intervals_begin_with_a_jump_only_if_they_could_hide_a_lock, 0,
                        2);
    tcase_add_loop_test(tests, turns_give_every_group_the_same_time_in_each_interval, 2,
                        GROUPS_MAX + 1);
    tcase_add_test(tests, stepping_stops_and_starts_when_intervals_disagree);
    tcase_add_test(tests, a_rotation_that_is_left_alone_is_still_tested_for_a_lock);
    tcase_add_test(tests, a_thousand_cgroups_switch_no_more_than_a_few_hundred_times_a_second);
}
