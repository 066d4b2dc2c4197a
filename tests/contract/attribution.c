/* What the BPF program charges to whom, held against the kernel's own events. */
#include "daemon/kernel/attribution.h"

#include <poll.h>
#include <stdio.h>

#include "tests/contract/contract.h"

#define FAULTS SOFTWARE(PAGE_FAULTS)
#define USER_INSTRUCTIONS                                                                          \
    ((struct event_code){PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = true})
/* Some kernels skip the hook now and then. That is flagged, and the test then measures again. */
#define TRIES 8

static const struct kernel_attribution_plan inactive;

/* The sum of the charges of one cgroup or process, or of all if neither is given. */
struct sum {
    const char *cgroup;
    pid_t pid;
    size_t events;

    size_t charges;
    uint64_t cgroup_id, start_time, span_ns, unread, descheduled;
    bool uncertain, merged, named;
    /* Those of the first 64 buckets. */
    uint64_t merged_users;
    struct kernel_charge_delta deltas[4];
    struct sum *also;
};

static void add_charge(void *context, const struct kernel_charge *charge)
{
    for (struct sum *sum = context; sum; sum = sum->also) {
        if (sum->cgroup && (!charge->cgroup || strcmp(charge->cgroup, sum->cgroup) != 0))
            continue;
        if (sum->pid && charge->pid != sum->pid)
            continue;
        sum->charges++;
        sum->cgroup_id = charge->cgroup_id;
        sum->start_time = charge->start_time;
        sum->span_ns += charge->span_ns;
        sum->unread |= charge->unread;
        sum->descheduled |= charge->descheduled;
        sum->uncertain = sum->uncertain || charge->uncertain;
        sum->merged = sum->merged || charge->merged;
        sum->merged_users |= charge->merged_users[0];
        sum->named = *charge->command != '\0';
        for (size_t i = 0; i < sum->events; i++) {
            sum->deltas[i].count += charge->deltas[i].count;
            sum->deltas[i].enabled_ns += charge->deltas[i].enabled_ns;
            sum->deltas[i].running_ns += charge->deltas[i].running_ns;
        }
    }
}

static void collect_on(int cpu, const struct kernel_attribution_plan *next, struct sum *sum)
{
    ck_assert_int_eq(kernel_attribution_collect(kernel, cpu, next, add_charge, sum), 0);
}

static void collect(const struct kernel_attribution_plan *next, struct sum *sum)
{
    collect_on(HOME_CPU, next, sum);
}

static void attach(void)
{
    int status;

    ck_assert_pstr_eq(kernel_attribution_obstacle(kernel), NULL);
    while ((status = kernel_attribution_start(kernel)) == -EINPROGRESS)
        ck_assert(await_notices(600 * NS_PER_S));
    ck_assert_msg(status == 0, "%s", kernel_attribution_obstacle(kernel));
}

/* Plans the group's events from the one at `first`. */
static void plan_group(struct kernel_attribution_plan *plan, const struct group *group,
                       size_t first)
{
    plan->active = true;
    for (size_t i = first; i < group->size; i++) {
        plan->follows[plan->count] = i > first;
        plan->events[plan->count++] = group->events[i];
    }
}

/* Attaches, and charges one event on the home CPU. */
static struct kernel_attribution_plan start_with(struct event_code code)
{
    struct group group = open_group(on_cpu(code), 1);
    struct kernel_attribution_plan plan = {0};

    attach();
    plan_group(&plan, &group, 0);
    collect(&plan, NULL);
    return plan;
}

static struct group disabled_faults(size_t size)
{
    return open_group(disabled(on_cpu(FAULTS)), size);
}

static uint64_t count_of(const struct group *group)
{
    return read_group(group).values[0];
}

static void assert_cgroups_match_native(struct event_code code)
{
    struct cgroup_path outer = world_cgroup("outer");
    struct cgroup_path inner = world_cgroup("outer/in ner\xff");
    struct kernel_cgroup described;

    world_create_cgroup(kernel, outer.text);
    world_create_cgroup(kernel, inner.text);
    ck_assert_int_eq(kernel_cgroup_describe(kernel, inner.text, &described), 0);

    pid_t parent = world_spawn(kernel, outer.text);
    pid_t child = world_spawn(kernel, inner.text);
    struct group native_outer = open_group(on_cgroup(code, outer.text), 1);
    struct group native_inner = open_group(on_cgroup(code, inner.text), 1);
    struct kernel_attribution_plan plan = start_with(code);

    for (int tries = 0; tries < TRIES; tries++) {
        struct sum of_inner = {.cgroup = inner.text, .events = 1};
        struct sum of_outer = {.cgroup = outer.text, .events = 1, .also = &of_inner};
        uint64_t outer_before = count_of(&native_outer);
        uint64_t inner_before = count_of(&native_inner);

        for (int i = 0; i < 3; i++) {
            world_fault(kernel, parent);
            world_fault(kernel, child);
        }
        collect(&plan, &of_outer);
        if (of_outer.uncertain || of_inner.uncertain)
            continue;
        ck_assert_uint_gt(of_inner.deltas[0].count, 0);
        ck_assert_uint_eq(of_inner.deltas[0].count, count_of(&native_inner) - inner_before);
        ck_assert_uint_eq(of_inner.deltas[0].count + of_outer.deltas[0].count,
                          count_of(&native_outer) - outer_before);
        ck_assert_uint_eq(of_inner.cgroup_id, described.id);
        ck_assert_uint_gt(of_inner.deltas[0].running_ns, 0);
        ck_assert(!of_inner.unread && !of_inner.descheduled && !of_inner.merged);
        return;
    }
    ck_abort_msg("the charges were uncertain every time");
}

START_TEST(a_cgroup_is_charged_the_faults_that_its_native_event_counts)
{
    assert_cgroups_match_native(FAULTS);
}
END_TEST

START_TEST(a_cgroup_is_charged_the_instructions_that_its_native_event_counts)
{
    assert_cgroups_match_native(USER_INSTRUCTIONS);
}
END_TEST

START_TEST(a_cgroup_that_is_gone_keeps_its_path)
{
    struct cgroup_path path = world_cgroup("brief");
    struct kernel_attribution_plan plan = start_with(FAULTS);
    struct sum sum = {.cgroup = path.text, .events = 1};

    world_create_cgroup(kernel, path.text);

    pid_t process = world_spawn(kernel, path.text);

    for (int i = 0; i < 3; i++)
        world_fault(kernel, process);
    world_kill(kernel, process);
    world_remove_cgroup(kernel, path.text);
    collect(&plan, &sum);
    ck_assert_uint_gt(sum.deltas[0].count, 0);
}
END_TEST

START_TEST(processes_of_one_cgroup_are_charged_apart_even_once_they_have_ended)
{
    struct kernel_attribution_plan plan = start_with(FAULTS);
    pid_t other = world_spawn(kernel, NULL);

    plan.by_process = true;
    for (int tries = 0; tries < TRIES; tries++) {
        pid_t process = world_spawn(kernel, NULL);
        struct group native = open_group(on_thread(FAULTS, process), 1);
        struct sum of_other = {.pid = other, .events = 1};
        struct sum sum = {.pid = process, .events = 1, .also = &of_other};

        collect(&plan, NULL);
        world_fault(kernel, process);
        world_fault(kernel, other);
        world_fault(kernel, process);

        uint64_t faults = count_of(&native);

        world_kill(kernel, process);
        collect(&plan, &sum);
        if (sum.uncertain || of_other.uncertain)
            continue;
        ck_assert_uint_gt(faults, 0);
        ck_assert_uint_eq(sum.deltas[0].count, faults);
        ck_assert_uint_gt(of_other.deltas[0].count, 0);
        ck_assert_uint_ge(sum.start_time, of_other.start_time);
        ck_assert(sum.named);
        return;
    }
    ck_abort_msg("the charges were uncertain every time");
}
END_TEST

START_TEST(an_event_loses_nothing_while_the_plan_changes_around_it)
{
    struct cgroup_path path = world_cgroup("a");
    struct group group = disabled_faults(3);
    struct group other = open_group(on_cpu(SOFTWARE(CONTEXT_SWITCHES)), 1);
    uint64_t charged = 0;
    size_t place = 0;

    world_create_cgroup(kernel, path.text);
    attach();

    pid_t process = world_spawn(kernel, path.text);

    /* The group's last event is first of its group, follows, and comes after another group. */
    for (size_t round = 0; round < 8; round++) {
        struct kernel_attribution_plan plan = {.by_process = round % 2};
        struct sum sum = {.events = place + 1};

        if (round % 4 == 3)
            plan_group(&plan, &other, 0);
        plan_group(&plan, &group, 2 - round % 3);
        if (round == 7)
            disable(&group);
        collect(&plan, &sum);
        if (round == 0)
            enable(&group);
        charged += sum.deltas[place].count;
        place = plan.count - 1;
        world_fault(kernel, process);
    }
    ck_assert_uint_gt(charged, 0);
    ck_assert_uint_eq(charged, read_group(&group).values[2]);
}
END_TEST

START_TEST(a_closed_event_leaves_its_group_at_once_and_the_rest_is_still_charged)
{
    struct group group = disabled_faults(4);
    struct kernel_attribution_plan plan = {0};
    struct sum sum = {.events = 3};
    pid_t process = world_spawn(kernel, NULL);

    attach();
    plan_group(&plan, &group, 1);
    collect(&plan, NULL);
    enable(&group);
    world_fault(kernel, process);

    uint64_t before = read_group(&group).values[1];

    kernel_close(kernel, group.events[1]);
    ck_assert_uint_eq(read_group(&group).count, 3);
    world_fault(kernel, process);
    disable(&group);
    collect(&inactive, &sum);

    struct kernel_group_values values = read_group(&group);

    ck_assert_uint_eq(sum.unread, 1);
    ck_assert_uint_ge(sum.deltas[0].count, before);
    ck_assert_uint_gt(sum.deltas[1].count, sum.deltas[0].count);
    ck_assert_uint_eq(sum.deltas[1].count, values.values[1]);
    ck_assert_uint_eq(sum.deltas[2].count, values.values[2]);
    ck_assert_uint_gt(sum.deltas[2].running_ns, values.running_ns / 4 * 3);

    /* So does one that has just left the plan. */
    kernel_close(kernel, group.events[2]);
    ck_assert_uint_eq(read_group(&group).count, 2);
}
END_TEST

START_TEST(a_closed_event_gives_up_its_counter_at_once)
{
    size_t counters = general_counters();
    struct group old = open_group(pinned(on_cpu(FILLER)), counters);
    struct kernel_attribution_plan plan = {0};

    attach();
    plan_group(&plan, &old, 0);
    collect(&plan, NULL);
    close_group(&old);

    struct group fresh = open_group(on_cpu(FILLER), counters);

    pass_time(NS_PER_MS);
    ck_assert(always_ran(&fresh));
}
END_TEST

START_TEST(a_disabled_group_has_no_times_but_the_span_goes_on)
{
    struct group group = disabled_faults(2);
    struct kernel_attribution_plan plan = {0};
    struct sum sum = {.events = 2};

    attach();
    plan_group(&plan, &group, 0);
    collect(&plan, NULL);
    pass_time(5 * NS_PER_MS);
    collect(&plan, &sum);
    ck_assert_uint_ge(sum.span_ns, 5 * NS_PER_MS);
    ck_assert_uint_eq(sum.deltas[1].enabled_ns + sum.deltas[1].running_ns, 0);
    ck_assert(!sum.unread && !sum.descheduled);
}
END_TEST

START_TEST(groups_that_take_turns_are_charged_their_running_time)
{
    size_t counters = general_counters();
    struct group groups[] = {open_group(on_cpu(FILLER), counters),
                             open_group(on_cpu(FILLER), counters)};
    struct kernel_attribution_plan plan = {0};
    struct sum sum = {.events = 4};

    attach();
    plan_group(&plan, &groups[0], counters - 2);
    plan_group(&plan, &groups[1], counters - 2);
    collect(&plan, NULL);
    world_work(kernel, world_spawn(kernel, NULL), 40 * tick_ns());
    collect(&plan, &sum);
    ck_assert_uint_eq(sum.descheduled, 0xf);
    ck_assert_double_eq_tol((double)sum.deltas[1].running_ns / (double)sum.span_ns, 0.5, 0.1);
    ck_assert_double_eq_tol((double)sum.deltas[3].running_ns / (double)sum.span_ns, 0.5, 0.1);
    ck_assert_double_eq_tol((double)sum.deltas[3].enabled_ns / (double)sum.span_ns, 1, 0.02);
}
END_TEST

START_TEST(a_pinned_group_without_counters_is_unread)
{
    size_t counters = general_counters();
    struct group winner = open_group(pinned(on_cpu(FILLER)), counters);
    struct group loser = open_group(pinned(disabled(on_cpu(FILLER))), 2);
    struct kernel_attribution_plan plan = {0};
    struct sum sum = {.events = 2};

    attach();
    enable(&loser);
    plan_group(&plan, &loser, 0);
    collect(&plan, NULL);
    pass_time(NS_PER_MS);
    collect(&plan, &sum);
    ck_assert_uint_eq(sum.unread, 3);
    close_group(&winner);
}
END_TEST

/* Makes a chain of cgroups of this name below the path, and extends the path. */
static void descend(struct cgroup_path *path, const char *name, unsigned levels)
{
    for (; levels; levels--) {
        size_t length = strlen(path->text);

        snprintf(path->text + length, sizeof(path->text) - length, "/%s", name);
        world_create_cgroup(kernel, path->text);
    }
}

START_TEST(one_users_churn_is_merged_into_its_own_tree_and_asks_for_a_collection)
{
    struct cgroup_path user = world_cgroup(DELEGATED_CGROUP);
    struct cgroup_path bystander = world_cgroup("bystander");
    struct cgroup_path parent = user;
    struct kernel_attribution_plan plan = start_with(FAULTS);
    struct sum of_root = {.cgroup = ""};
    struct sum of_bystander = {.cgroup = bystander.text, .events = 1, .also = &of_root};
    struct sum of_user = {.cgroup = user.text, .events = 1, .also = &of_bystander};
    pid_t process = world_spawn(kernel, NULL);
    char name[250] = "";

    /* Long paths fill the user's share with few cgroups. */
    descend(&parent, memset(name, 'x', sizeof(name) - 1), 8);
    ck_assert(!kernel_attribution_is_filling(kernel, HOME_CPU));
    for (int i = 0; i < 40; i++) {
        struct cgroup_path path = parent;

        snprintf(name, sizeof(name), "%d", i);
        descend(&path, name, 1);
        world_move(kernel, process, path.text);
        world_fault(kernel, process);
    }
    world_create_cgroup(kernel, bystander.text);
    world_move(kernel, process, bystander.text);
    for (int i = 0; i < 3; i++)
        world_fault(kernel, process);
    ck_assert(await_notices(NS_PER_S) & KERNEL_NOTICE_ATTRIBUTION);
    ck_assert(kernel_attribution_is_filling(kernel, HOME_CPU));
    collect(&plan, &of_user);
    ck_assert(of_user.merged && of_user.deltas[0].count > 0);
    ck_assert(!of_bystander.merged && of_bystander.deltas[0].count > 0);
    ck_assert(!of_root.merged);
    ck_assert(!kernel_attribution_is_filling(kernel, HOME_CPU));
}
END_TEST

START_TEST(a_cgroup_that_is_too_deep_is_merged_into_an_ancestor)
{
    struct cgroup_path path = world_cgroup("");
    struct kernel_attribution_plan plan = start_with(FAULTS);

    descend(&path, "d", 31);

    struct cgroup_path deepest = path;
    struct sum sum = {.cgroup = deepest.text, .events = 1};

    descend(&path, "d", 3);

    pid_t process = world_spawn(kernel, path.text);

    for (int i = 0; i < 3; i++)
        world_fault(kernel, process);
    collect(&plan, &sum);
    ck_assert(sum.merged && sum.deltas[0].count > 0);
}
END_TEST

START_TEST(a_merged_charge_tells_whose_processes_it_holds)
{
    struct cgroup_path path = world_cgroup("");
    struct kernel_attribution_plan plan = start_with(FAULTS);
    struct sum sum = {.pid = KERNEL_PID_MERGED};
    pid_t process = world_spawn(kernel, NULL);

    descend(&path, "d", 34);
    world_move(kernel, process, path.text);
    plan.by_process = true;
    collect(&plan, NULL);
    world_fault(kernel, process);
    collect(&plan, &sum);
    ck_assert(sum.merged);
    ck_assert_uint_eq(sum.merged_users, UINT64_C(1) << KERNEL_ROOT_BUCKET);
}
END_TEST

START_TEST(an_inactive_cpu_is_charged_nothing)
{
    struct cgroup_path path = world_cgroup("a");
    struct kernel_attribution_plan plan = start_with(FAULTS);
    struct sum sum = {0};

    world_create_cgroup(kernel, path.text);

    pid_t process = world_spawn(kernel, path.text);

    world_fault(kernel, process);
    collect(&inactive, NULL);

    struct kernel_attribution_cost before = kernel_attribution_cost(kernel);

    ck_assert(before.switches > 0 && before.switch_ns > 0 && before.map_bytes > 0);
    world_fault(kernel, process);
    ck_assert_uint_eq(kernel_attribution_cost(kernel).switches, before.switches);
    collect(&plan, &sum);
    ck_assert_uint_eq(sum.charges, 0);
}
END_TEST

START_TEST(an_offline_cpu_gives_up_its_charges_once_and_counts_again_when_planned)
{
    const struct kernel_attribution_plan spans = {.active = true, .by_process = true};
    struct sum sums[3] = {0};

    attach();
    collect_on(SPARE_CPU, &spans, NULL);
    pass_time(NS_PER_MS);
    world_set_cpu_online(kernel, SPARE_CPU, false);
    collect_on(SPARE_CPU, &spans, &sums[0]);
    world_set_cpu_online(kernel, SPARE_CPU, true);
    collect_on(SPARE_CPU, &spans, &sums[1]);
    pass_time(NS_PER_MS);
    collect_on(SPARE_CPU, &spans, &sums[2]);
    ck_assert_uint_ge(sums[0].span_ns, NS_PER_MS);
    ck_assert_uint_eq(sums[1].charges, 0);
    ck_assert_uint_ge(sums[2].span_ns, NS_PER_MS);
}
END_TEST

START_TEST(it_can_be_stopped_while_it_loads_and_started_again)
{
    struct sum sum = {0};

    ck_assert_int_eq(kernel_attribution_start(kernel), -EINPROGRESS);
    kernel_attribution_stop(kernel);
    start_with(FAULTS);
    kernel_attribution_stop(kernel);
    ck_assert_uint_eq(kernel_attribution_cost(kernel).map_bytes, 0);

    struct kernel_attribution_plan plan = start_with(FAULTS);

    pass_time(NS_PER_MS);
    collect(&plan, &sum);
    ck_assert_uint_ge(sum.span_ns, NS_PER_MS);
}
END_TEST

/* The first caller waits for the notice, and would otherwise wait for good. */
START_TEST(a_second_start_does_not_cancel_the_notice_that_loading_has_ended)
{
    struct pollfd notices = {kernel_notice_descriptor(kernel), POLLIN, 0};

    ck_assert_int_eq(kernel_attribution_start(kernel), -EINPROGRESS);
    while (poll(&notices, 1, 0) != 1)
        pass_time(NS_PER_MS);
    kernel_attribution_start(kernel);
    ck_assert(await_notices(NS_PER_S) & KERNEL_NOTICE_ATTRIBUTION);
    ck_assert_int_eq(kernel_attribution_start(kernel), 0);
}
END_TEST

void add_attribution_tests(TCase *tests)
{
    const unsigned needs = NEED_CGROUPS | NEED_ATTRIBUTION;

    add_test(tests, a_cgroup_is_charged_the_faults_that_its_native_event_counts, needs);
    add_test(tests, a_cgroup_is_charged_the_instructions_that_its_native_event_counts,
             needs | NEED_PMU);
    add_test(tests, a_cgroup_that_is_gone_keeps_its_path, needs);
    add_test(tests, processes_of_one_cgroup_are_charged_apart_even_once_they_have_ended, needs);
    add_test(tests, an_event_loses_nothing_while_the_plan_changes_around_it, needs);
    add_test(tests, a_closed_event_leaves_its_group_at_once_and_the_rest_is_still_charged, needs);
    add_test(tests, a_closed_event_gives_up_its_counter_at_once, needs | NEED_PMU);
    add_test(tests, a_disabled_group_has_no_times_but_the_span_goes_on, needs);
    add_test(tests, groups_that_take_turns_are_charged_their_running_time, needs | NEED_PMU);
    add_test(tests, a_pinned_group_without_counters_is_unread, needs | NEED_PMU);
    add_test(tests, one_users_churn_is_merged_into_its_own_tree_and_asks_for_a_collection, needs);
    add_test(tests, a_cgroup_that_is_too_deep_is_merged_into_an_ancestor, needs);
    add_test(tests, a_merged_charge_tells_whose_processes_it_holds, needs);
    add_test(tests, an_inactive_cpu_is_charged_nothing, needs);
    add_test(tests, an_offline_cpu_gives_up_its_charges_once_and_counts_again_when_planned,
             needs | NEED_HOTPLUG);
    add_test(tests, it_can_be_stopped_while_it_loads_and_started_again, needs);
    add_test(tests, a_second_start_does_not_cancel_the_notice_that_loading_has_ended, needs);
}
