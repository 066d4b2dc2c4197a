/*
 * The order and timing of the kernel's rotation. Groups are named A, B, C and D, and a slot is the
 * time between two ticks, which fall on the multiples of the tick's length. A scene acts at set
 * places in the slots and notes which groups run. Its notes are judged only if it kept its
 * timetable; one that the machine held up is played again.
 */
#include "tests/contract/contract.h"

#define GROUPS_MAX 4
#define TAKES_MAX 10

struct stage {
    struct group groups[GROUPS_MAX];
    size_t count;
    uint64_t tick;
    /* When slot 0 begins, and when the slot of the latest step ends. */
    uint64_t origin;
    uint64_t step_deadline;
    bool late;
    /* For each look, the groups that ran or "-", and then a space. */
    char notes[128];
    size_t length;
};

static void wait_for(struct stage *stage, double slot)
{
    stage->late |= kernel_now(kernel) >= stage->step_deadline;
    stage->step_deadline = stage->origin + ((uint64_t)slot + 1) * stage->tick;
    world_sleep_until(kernel, stage->origin + (uint64_t)(slot * (double)stage->tick));
}

/* Notes the groups whose running times have passed these. */
static void note(struct stage *stage, const uint64_t before[GROUPS_MAX])
{
    size_t start = stage->length;

    for (size_t i = 0; i < stage->count; i++) {
        if (running_ns(&stage->groups[i]) > before[i])
            stage->notes[stage->length++] = (char)('A' + i);
    }
    if (stage->length == start)
        stage->notes[stage->length++] = '-';
    stage->notes[stage->length++] = ' ';
}

static void look(struct stage *stage, double from, double to)
{
    uint64_t before[GROUPS_MAX] = {0};

    wait_for(stage, from);
    for (size_t i = 0; i < stage->count; i++)
        before[i] = running_ns(&stage->groups[i]);
    wait_for(stage, to);
    note(stage, before);
}

static void look_at_slots(struct stage *stage, unsigned first, unsigned last)
{
    for (unsigned slot = first; slot <= last; slot++)
        look(stage, slot + 0.15, slot + 0.7);
}

static void add_group(struct stage *stage, struct kernel_event_request request, size_t size)
{
    stage->groups[stage->count++] = open_group(disabled(request), size);
}

static void add_full_groups(struct stage *stage, size_t count)
{
    for (size_t counters = general_counters(); stage->count < count;)
        add_group(stage, on_cpu(FILLER), counters);
}

/* Enables the first groups early in slot 0. */
static void begin(struct stage *stage, size_t enabled)
{
    stage->origin = (kernel_now(kernel) / stage->tick + 2) * stage->tick;
    wait_for(stage, 0.05);
    for (size_t i = 0; i < enabled; i++)
        enable(&stage->groups[i]);
}

static void expect(void (*scene)(struct stage *stage), const char *notes)
{
    struct stage stage = {.late = true};

    for (int take = 0; stage.late && take < TAKES_MAX; take++) {
        stage = (struct stage){.tick = tick_ns(), .step_deadline = KERNEL_NEVER};
        scene(&stage);
        wait_for(&stage, 0);
        while (stage.count)
            close_group(&stage.groups[--stage.count]);
    }
    ck_assert_msg(!stage.late, "this machine cannot keep the scene's timetable");
    stage.notes[stage.length - 1] = '\0';
    ck_assert_str_eq(stage.notes, notes);
}

static void three_full_groups(struct stage *stage)
{
    add_full_groups(stage, 3);
    begin(stage, 3);
    look_at_slots(stage, 1, 7);
}

START_TEST(full_groups_take_one_slot_each_in_the_order_of_opening)
{
    expect(three_full_groups, "B C A B C A B");
}
END_TEST

static void one_group_and_then_two(struct stage *stage)
{
    add_full_groups(stage, 2);
    begin(stage, 1);
    look_at_slots(stage, 1, 3);
    wait_for(stage, 4.05);
    enable(&stage->groups[1]);
    look_at_slots(stage, 4, 7);
}

START_TEST(nothing_rotates_while_everything_fits)
{
    expect(one_group_and_then_two, "A A A A B A B");
}
END_TEST

/* C would fit beside A. */
static void a_full_group_between_two_that_fit(struct stage *stage)
{
    size_t counters = general_counters();

    add_group(stage, on_cpu(FILLER), counters - 1);
    add_group(stage, on_cpu(FILLER), counters);
    add_group(stage, on_cpu(FILLER), 1);
    begin(stage, 3);
    look_at_slots(stage, 1, 6);
}

START_TEST(filling_stops_at_the_first_group_that_does_not_fit)
{
    expect(a_full_group_between_two_that_fit, "B AC A B AC A");
}
END_TEST

/*
 * D is disabled, and drifts to the head of the order as the groups that run go behind it. It is
 * enabled for one and a half ticks from within slot 4, which is B's.
 */
static void an_extra_group(struct stage *stage, double enabled_at)
{
    add_full_groups(stage, 4);
    begin(stage, 3);
    look_at_slots(stage, 1, 3);
    wait_for(stage, enabled_at);
    enable(&stage->groups[3]);
    look(stage, enabled_at, enabled_at + 0.1);
    look(stage, 5.1, 5.4);
    wait_for(stage, enabled_at + 1.5);
    disable(&stage->groups[3]);
    look_at_slots(stage, 6, 12);
}

static void an_extra_group_across_one_tick(struct stage *stage)
{
    an_extra_group(stage, 4.2);
}

static void an_extra_group_across_two_ticks(struct stage *stage)
{
    an_extra_group(stage, 4.55);
}

START_TEST(an_extra_group_runs_at_once_and_delays_the_rotation_by_one_slot)
{
    expect(an_extra_group_across_one_tick, "B C A D B C A B C A B C");
    expect(an_extra_group_across_two_ticks, "B C A D B C A B C A B C");
}
END_TEST

static void disabling_the_running_group(struct stage *stage)
{
    add_full_groups(stage, 3);
    begin(stage, 3);
    wait_for(stage, 1.05);
    disable(&stage->groups[1]);
    look_at_slots(stage, 1, 5);
}

START_TEST(disabling_leaves_the_counters_empty_until_the_tick)
{
    expect(disabling_the_running_group, "- C A C A");
}
END_TEST

/* The third group takes the name B. With nothing running, the tick moves it back, turn or not. */
static void closing_the_running_group(struct stage *stage)
{
    add_full_groups(stage, 1);
    add_group(stage, on_cpu(FILLER), 1);
    add_group(stage, on_cpu(FILLER), stage->groups[0].size);
    begin(stage, 3);
    wait_for(stage, 1.05);
    close_group(&stage->groups[1]);
    stage->groups[1] = stage->groups[--stage->count];
    look_at_slots(stage, 1, 5);
}

START_TEST(closing_leaves_the_counters_empty_and_costs_the_next_group_its_turn)
{
    expect(closing_the_running_group, "- A B A B");
}
END_TEST

static void opening_while_the_counters_are_empty(struct stage *stage)
{
    add_full_groups(stage, 3);
    begin(stage, 3);
    wait_for(stage, 1.02);
    disable(&stage->groups[1]);
    stage->groups[stage->count++] = open_group(on_cpu(FILLER), 1);
    look(stage, 1.1, 1.2);
}

START_TEST(opening_an_enabled_event_hands_out_the_counters_at_once)
{
    expect(opening_while_the_counters_are_empty, "C");
}
END_TEST

static void a_thread_that_first_dodges_the_ticks(struct stage *stage)
{
    const uint64_t start[GROUPS_MAX] = {0};
    pid_t process = world_spawn(kernel, NULL);
    size_t counters = general_counters();

    add_group(stage, on_thread(FILLER, process), counters);
    add_group(stage, on_thread(FILLER, process), counters);
    begin(stage, 2);
    for (unsigned slot = 1; slot <= 4; slot++) {
        wait_for(stage, slot + 0.02);
        world_work(kernel, process, stage->tick / 20);
    }
    wait_for(stage, 5);
    note(stage, start);
    stage->step_deadline = KERNEL_NEVER;
    world_work(kernel, process, 3 * stage->tick);
    note(stage, start);
    world_kill(kernel, process);
}

START_TEST(a_threads_groups_rotate_only_if_a_tick_finds_it_running)
{
    expect(a_thread_that_first_dodges_the_ticks, "A AB");
}
END_TEST

void add_rotation_tests(TCase *tests)
{
    add_test(tests, full_groups_take_one_slot_each_in_the_order_of_opening, NEED_PMU);
    add_test(tests, nothing_rotates_while_everything_fits, NEED_PMU);
    add_test(tests, filling_stops_at_the_first_group_that_does_not_fit, NEED_PMU);
    add_test(tests, an_extra_group_runs_at_once_and_delays_the_rotation_by_one_slot, NEED_PMU);
    add_test(tests, disabling_leaves_the_counters_empty_until_the_tick, NEED_PMU);
    add_test(tests, closing_leaves_the_counters_empty_and_costs_the_next_group_its_turn, NEED_PMU);
    add_test(tests, opening_an_enabled_event_hands_out_the_counters_at_once, NEED_PMU);
    add_test(tests, a_threads_groups_rotate_only_if_a_tick_finds_it_running, NEED_PMU);
}
