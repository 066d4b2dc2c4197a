/* The moves that keep groups rotating. */
#include "daemon/mux/disagreement.h"
#include "daemon/mux/pauses.h"
#include "daemon/mux/schedule.h"
#include "tests/unit/mux/parts.h"

#define GROUPS_MAX 8
#define EPOCHS 50

static struct schedule schedule_of(size_t groups)
{
    return (struct schedule){.random = {groups}, .groups = groups, .tick_ns = 4 * NS_PER_MS};
}

struct epoch {
    uint64_t length_ns;
    size_t shifts;
    unsigned reads;
};

static struct epoch shift_through_epoch(struct schedule *schedule)
{
    struct epoch epoch = {0};
    bool delay_group_on = false;

    for (;;) {
        struct schedule_move move = schedule_next_shift(schedule);

        ck_assert(delay_group_on == !!(move.actions & SCHEDULE_DELAY_GROUP_OFF));
        if (move.actions & SCHEDULE_END_EPOCH)
            return epoch;
        delay_group_on = move.actions & SCHEDULE_DELAY_GROUP_ON;
        /* An epoch's first shift is a jump of any size, even none. */
        epoch.shifts += delay_group_on || !epoch.length_ns;
        epoch.reads += !!(move.actions & SCHEDULE_READ);
        epoch.length_ns += move.wait_ns;
    }
}

START_TEST(an_epoch_of_about_a_second_goes_through_every_phase_equally)
{
    struct schedule schedule = schedule_of((size_t)_i);

    schedule.disagreement = -1;
    for (unsigned i = 0; i < EPOCHS; i++) {
        struct epoch epoch = shift_through_epoch(&schedule);

        ck_assert_uint_eq(epoch.shifts % schedule.groups, 0);
        ck_assert_uint_eq(schedule.dwell_ns / schedule.tick_ns % schedule.groups, 1);
        ck_assert_uint_eq(epoch.reads, 0);
        /* The first two are short. */
        ck_assert_uint_ge(epoch.length_ns, i < 2 ? NS_PER_S / 5 : NS_PER_S / 2);
        ck_assert_uint_le(epoch.length_ns, i < 2 ? NS_PER_S : 2 * NS_PER_S);
    }
}
END_TEST

START_TEST(a_revolution_of_very_many_groups_is_read_about_once_a_second)
{
    struct schedule schedule = schedule_of(40);
    struct epoch epoch = shift_through_epoch(&schedule);

    ck_assert_uint_eq(epoch.shifts, 40);
    ck_assert_uint_le(epoch.length_ns / (epoch.reads + 1), 2 * NS_PER_S);
    ck_assert_uint_ge(epoch.length_ns / (epoch.reads + 1), NS_PER_S);
}
END_TEST

/* Two groups' counts in one epoch, and in the next. */
static const struct {
    uint64_t first[2], second[2];
    double disagreement;
} pairs[] = {
    {{40000, 80000}, {20000, 40000}, 0}, {{40000, 40000}, {20000, 80000}, 0.5},
    {{40000, 10}, {30000, 100}, 0.25},   {{40000, 0}, {0, 40000}, 1},
    {{10, 100}, {100, 10}, -1},
};

START_TEST(groups_disagree_if_their_rates_move_apart_and_they_have_counted_enough)
{
    struct disagreement disagreement = {0};

    for (size_t i = 0; i < 2; i++) {
        struct group_progress progress = {0};

        disagreement_add(&(struct disagreement){0}, &progress, pairs[_i].first[i], 1000);
        disagreement_add(&disagreement, &progress, pairs[_i].first[i] + pairs[_i].second[i], 2000);
    }
    ck_assert_double_eq_tol(disagreement_of(&disagreement), pairs[_i].disagreement, 1e-9);
}
END_TEST

START_TEST(the_pace_stays_while_epochs_differ_a_little)
{
    struct schedule schedule = schedule_of(4);
    unsigned changes = 0;

    schedule.disagreement = _i ? 1 : 0.1;
    shift_through_epoch(&schedule);
    for (unsigned i = 0; i < EPOCHS; i++) {
        uint64_t dwell_ns = schedule.dwell_ns;

        shift_through_epoch(&schedule);
        changes += schedule.dwell_ns != dwell_ns;
    }
    ck_assert(_i ? changes > EPOCHS / 4 : changes == 0);
}
END_TEST

/* A jump holds the delay group for over a round, or else skips the epoch's first step. */
START_TEST(a_stepped_rotation_is_tested_for_a_lock_now_and_then)
{
    struct schedule schedule = schedule_of(4);
    unsigned jumps = 0;

    for (unsigned i = 0; i < EPOCHS; i++) {
        jumps += schedule_next_shift(&schedule).wait_ns != schedule.tick_ns * 3 / 2;
        while (schedule_next_shift(&schedule).actions != SCHEDULE_END_EPOCH)
            continue;
    }
    ck_assert_uint_ge(jumps, 3);
    ck_assert_uint_le(jumps, EPOCHS / 10);
}
END_TEST

START_TEST(turns_give_every_group_the_same_time_in_each_epoch)
{
    struct schedule schedule = schedule_of((size_t)_i);
    uint64_t times[GROUPS_MAX] = {0};

    for (unsigned closed = 0; closed < EPOCHS;) {
        struct schedule_move move = schedule_next_turn(&schedule, 60 * NS_PER_MS);

        for (size_t group = 0; move.actions & SCHEDULE_END_EPOCH && group < schedule.groups;
             group++)
            ck_assert_uint_eq(times[group], times[0]);
        closed += !!(move.actions & SCHEDULE_END_EPOCH);
        times[move.group] += move.wait_ns;
    }
}
END_TEST

static const struct {
    double duty, all_duty;
    size_t neighbours;
    uint64_t turn_ms;
} turns[] = {
    /* A busy cgroup, alone on the machine, and on 4 and 128 CPUs. */
    {1, 1, 1, 4},
    {1, 4, 1, 16},
    {1, 128, 1, 60},
    /* One that runs half of the time, one that hardly runs, and one that does not. */
    {0.5, 0.5, 1, 8},
    {0.001, 0.001, 1, 60},
    {0, 0, 1, 60},
    /* Among a thousand, of which ten share the CPU. */
    {0.0625, 10, 1000, 64},
    {0, 10, 1000, 5000},
};

START_TEST(turns_are_short_only_for_the_few_targets_that_run)
{
    ck_assert_uint_eq(schedule_turn_ns(turns[_i].duty, turns[_i].all_duty, turns[_i].neighbours),
                      turns[_i].turn_ms * NS_PER_MS);
}
END_TEST

START_TEST(stepping_stops_and_starts_when_epochs_disagree)
{
    struct schedule schedule = schedule_of(4);

    schedule.disagreement = 1;
    for (unsigned i = 0; i < EPOCHS; i++)
        ck_assert((shift_through_epoch(&schedule).shifts == 1) == (i / 2 % 2 == 1));
}
END_TEST

START_TEST(a_rotation_that_is_left_alone_is_still_tested_for_a_lock)
{
    struct schedule schedule = schedule_of(4);
    unsigned jumps = 0;

    schedule.disagreement = 1;
    for (unsigned i = 0; i < 3; i++)
        shift_through_epoch(&schedule);
    schedule.disagreement = 0.1;
    for (unsigned closed = 0; closed < EPOCHS;) {
        unsigned actions = schedule_next_shift(&schedule).actions;

        closed += !!(actions & SCHEDULE_END_EPOCH);
        jumps += !!(actions & SCHEDULE_DELAY_GROUP_ON);
    }
    ck_assert_uint_ge(jumps, 3);
    ck_assert_uint_le(jumps, EPOCHS / 10);
}
END_TEST

START_TEST(a_starting_process_gives_every_group_a_turn_in_one_quick_round)
{
    struct random random = {(uint64_t)_i};
    struct pauses pauses;
    bool had_turn[21] = {0};

    pauses_begin_first_epoch(&pauses, ARRAY_LENGTH(had_turn), 6, &random);
    for (unsigned turn = 0; turn < 4; turn++) {
        unsigned on = 0;

        ck_assert_uint_le(pauses_next(&pauses, &random), 6 * NS_PER_MS);
        for (size_t group = 0; group < ARRAY_LENGTH(had_turn); group++) {
            on += !pauses_is_off(&pauses, group);
            had_turn[group] |= !pauses_is_off(&pauses, group);
        }
        ck_assert_uint_eq(on, 6);
    }
    for (size_t group = 0; group < ARRAY_LENGTH(had_turn); group++)
        ck_assert(had_turn[group]);
}
END_TEST

START_TEST(after_its_start_only_a_process_that_runs_little_is_given_turns)
{
    uint64_t span_ns = (_i ? 10 : 240) * NS_PER_MS;
    struct pause_report report = {
        .elapsed_ns = 250 * NS_PER_MS, .span_ns = span_ns, .running_ns = 6 * span_ns};
    struct random random = {1};
    struct pauses pauses;

    pauses_begin_first_epoch(&pauses, 21, 6, &random);
    pauses_begin_epoch(&pauses, 21, &report, &random);
    pauses_next(&pauses, &random);
    ck_assert_uint_eq(pauses.count, _i ? 21 - 6 : 1);
}
END_TEST

void add_scheduling_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_epoch_of_about_a_second_goes_through_every_phase_equally, 2,
                        GROUPS_MAX + 1);
    tcase_add_loop_test(tests, the_pace_stays_while_epochs_differ_a_little, 0, 2);
    tcase_add_test(tests, a_stepped_rotation_is_tested_for_a_lock_now_and_then);
    tcase_add_loop_test(tests, turns_give_every_group_the_same_time_in_each_epoch, 2,
                        GROUPS_MAX + 1);
    tcase_add_test(tests, stepping_stops_and_starts_when_epochs_disagree);
    tcase_add_test(tests, a_rotation_that_is_left_alone_is_still_tested_for_a_lock);
    tcase_add_loop_test(tests, turns_are_short_only_for_the_few_targets_that_run, 0,
                        ARRAY_LENGTH(turns));
    tcase_add_test(tests, a_revolution_of_very_many_groups_is_read_about_once_a_second);
    tcase_add_loop_test(tests,
                        groups_disagree_if_their_rates_move_apart_and_they_have_counted_enough, 0,
                        ARRAY_LENGTH(pairs));
    tcase_add_loop_test(tests, a_starting_process_gives_every_group_a_turn_in_one_quick_round, 0,
                        4);
    tcase_add_loop_test(tests, after_its_start_only_a_process_that_runs_little_is_given_turns, 0,
                        2);
}
