/* Events with rules of their own count like any other: led by slots, paired, or with a filter. */
#include "tests/sim/counting/cases.h"

#define RAW(number) ((struct event_code){PERF_TYPE_RAW, .config = (number)})
#define RETIRING "cpu/topdown-retiring/"
#define RETIRING_CODE RAW(0x8000)
#define FLOPS "fp_ret_sse_avx_ops.all"
#define FLOPS_CODE RAW(0x1f03)
#define NINE_OTHERS "'r1c7','r2c7','r4c7','r8c7','r10c7','r20c7','r40c7','r80c7','r1ae'"
#define ESTIMATED 0.02

static const struct {
    enum sim_model model;
    const char *name;
    uint64_t config;
} events[] = {
    {SIM_SAPPHIRE_RAPIDS, RETIRING, 0x8000},
    {SIM_SAPPHIRE_RAPIDS, "slots", 0x400},
    {SIM_SAPPHIRE_RAPIDS, "topdown.br_mispredict_slots", 0x8a4},
    {SIM_ZEN4, FLOPS, 0x1f03},
};

enum target { TARGET_CPU, TARGET_CGROUP, TARGET_PROCESS, TARGET_COUNT };

struct scene {
    struct stage stage;
    pid_t process;
};

static void scene_free(struct scene *scene)
{
    stage_free(&scene->stage);
}

#define SCENE CLEANUP(scene_free) struct scene

/* One process in the cgroup "work" has the only CPU. */
static struct scene scene_new(struct sim_machine machine)
{
    struct scene scene = {.stage = stage_new(machine)};

    scene.process = sim_spawn_process(scene.stage.sim, (struct sim_process){0});
    sim_create_cgroup(scene.stage.sim, "work", 0);
    sim_set_load(scene.stage.sim, 0, &(struct sim_load){.thread = scene.process, .cgroup = "work"});
    return scene;
}

static struct ticket open_on(const struct scene *scene, enum target target, const char *name,
                             const char *others, const char *more)
{
    if (target == TARGET_PROCESS)
        return stage_open(&scene->stage, "'events':['%s'%s],'pid':%d%s", name, others,
                          scene->process, more);
    return stage_open(&scene->stage, "'events':['%s'%s]%s%s", name, others,
                      target == TARGET_CGROUP ? ",'cgroup':'work'" : "", more);
}

static void assert_since(const struct scene *scene, const struct ticket *ticket, const char *name,
                         struct event_code code, const char *status)
{
    ASSERT_COUNT(&scene->stage, ticket, name, status,
                 truth_since(&scene->stage, ticket, code, EVERYWHERE),
                 strcmp(status, "exact") == 0 ? EXACTLY : ESTIMATED);
}

START_TEST(it_is_exact_while_it_fits_and_estimated_when_multiplexed)
{
    size_t event = (size_t)_i / TARGET_COUNT;
    enum target target = (enum target)(_i % TARGET_COUNT);
    SCENE scene = scene_new((struct sim_machine){.model = events[event].model});
    const char *name = events[event].name;
    struct ticket ticket = open_on(&scene, target, name, ",'ipc','r1c7','r2c7'", "");

    stage_wait_ms(&scene.stage, 1000);
    assert_since(&scene, &ticket, name, RAW(events[event].config), "exact");
    stage_close(&scene.stage, &ticket);
    ticket = open_on(&scene, target, name, ",'ipc'," NINE_OTHERS, "");
    stage_wait_ms(&scene.stage, 10000);
    assert_since(&scene, &ticket, name, RAW(events[event].config), "estimated");
    assert_since(&scene, &ticket, "r1c7", RAW(0x1c7), "estimated");
}
END_TEST

START_TEST(it_is_exact_when_pinned_beside_a_rotation)
{
    size_t event = (size_t)_i / TARGET_COUNT;
    SCENE scene = scene_new((struct sim_machine){.model = events[event].model});
    struct ticket crowd = open_on(&scene, TARGET_CPU, "ipc", "," NINE_OTHERS, "");
    struct ticket pinned =
        open_on(&scene, (enum target)(_i % TARGET_COUNT), events[event].name, "", ",'pinned':true");

    stage_wait_ms(&scene.stage, 10000);
    assert_since(&scene, &pinned, events[event].name, RAW(events[event].config), "exact");
    assert_since(&scene, &crowd, "r1c7", RAW(0x1c7), "estimated");
}
END_TEST

START_TEST(topdown_events_come_and_go_without_disturbing_exact_counts)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct ticket plain = open_on(&scene, TARGET_CPU, "ipc", "", "");

    stage_wait_ms(&scene.stage, 500);

    struct ticket first = open_on(&scene, TARGET_CPU, RETIRING, "", "");

    stage_wait_ms(&scene.stage, 500);

    struct ticket second = open_on(&scene, TARGET_CPU, "topdown-l2", "", "");

    stage_wait_ms(&scene.stage, 500);
    assert_since(&scene, &second, "cpu/topdown-mem-bound/", RAW(0x8700), "exact");
    stage_close(&scene.stage, &second);
    stage_wait_ms(&scene.stage, 500);
    assert_since(&scene, &first, RETIRING, RETIRING_CODE, "exact");
    stage_close(&scene.stage, &first);
    stage_wait_ms(&scene.stage, 500);
    assert_since(&scene, &plain, "instructions", INSTRUCTIONS, "exact");
    ck_assert_uint_eq(hardware_events(&scene.stage), 2);
}
END_TEST

START_TEST(topdown_events_of_different_modes_take_turns_under_leaders_of_their_own)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct ticket ticket =
        open_on(&scene, (enum target)_i, RETIRING, ",'cpu/topdown-retiring/:u'", "");
    struct event_code user = RETIRING_CODE;

    user.exclude_kernel = true;
    stage_wait_ms(&scene.stage, 10000);
    assert_since(&scene, &ticket, RETIRING, RETIRING_CODE, "estimated");
    assert_since(&scene, &ticket, "cpu/topdown-retiring/:u", user, "estimated");
}
END_TEST

START_TEST(a_second_kind_of_target_is_told_that_slots_are_taken)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct ticket cpu = open_on(&scene, TARGET_CPU, RETIRING, "", "");
    struct ticket other = open_on(&scene, (enum target)_i, RETIRING, ",'ipc'", "");

    stage_wait_ms(&scene.stage, 5000);

    json_auto_t *reading = stage_read(&scene.stage, &other, "");

    ck_assert_str_eq(figure_of(reading, RETIRING).status, "not_counted");
    assert_causes(reading, RETIRING, "[\"no_counter\"]", "counter");
    ASSERT_NEAR(figure_of(reading, "instructions").value,
                truth_since(&scene.stage, &other, INSTRUCTIONS, EVERYWHERE), ESTIMATED);
    assert_since(&scene, &cpu, RETIRING, RETIRING_CODE, "exact");
}
END_TEST

static size_t open_topdown_events(const struct stage *stage)
{
    struct sim_event open[64];
    size_t count = sim_list_events(stage->sim, open, ARRAY_LENGTH(open));
    size_t found = 0;

    ck_assert_uint_le(count, ARRAY_LENGTH(open));
    for (size_t i = 0; i < count; i++)
        found += open[i].hardware && (open[i].request.code.config & 0x80ff) == 0x8000;
    return found;
}

START_TEST(topdown_events_are_attributed_only_where_a_session_names_them)
{
    SCENE scene =
        scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS, .attribution = true});
    struct ticket shares = open_on(&scene, TARGET_CGROUP, "topdown", "", "");

    stage_wait_ms(&scene.stage, 1000);
    ck_assert_uint_eq(open_topdown_events(&scene.stage), 0);
    ASSERT_COUNT(&scene.stage, &shares, "topdown-backend", "exact", 0.45, 0.01);

    struct ticket cpu = open_on(&scene, TARGET_CPU, RETIRING, "", "");
    struct ticket named = open_on(&scene, TARGET_CGROUP, RETIRING, "", "");

    stage_wait_ms(&scene.stage, 1000);
    ck_assert_uint_eq(open_topdown_events(&scene.stage), 1);
    assert_since(&scene, &named, RETIRING, RETIRING_CODE, "exact");
    assert_since(&scene, &cpu, RETIRING, RETIRING_CODE, "exact");
}
END_TEST

START_TEST(topdown_events_return_after_hotplug_and_after_a_rival)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS, .cpus = "0-1"});
    struct ticket ticket = stage_open(&stage, "'events':['" RETIRING "','instructions']");
    unsigned rival = sim_add_rival(
        stage.sim, (struct sim_rival){.cpu = 0, .events = 1, .code = &RAW(0x400), .pinned = true});

    sim_set_cpu_online(stage.sim, 1, false);
    stage_wait_ms(&stage, 1000);
    sim_set_cpu_online(stage.sim, 1, true);
    sim_set_load(stage.sim, SIM_ALL_CPUS, STEADY);
    stage_wait_ms(&stage, 1000);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(reading, RETIRING).status, "partial");
    sim_remove_rival(stage.sim, rival);
    stage_wait_ms(&stage, 5000);
    ASSERT_NEXT_WINDOW(&stage, &ticket, RETIRING, RETIRING_CODE, "exact", EXACTLY);
}
END_TEST

START_TEST(a_guest_is_told_that_it_lacks_the_topdown_events)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS_VM});

    assert_refused(&stage, "unsupported", "hypervisor", "'events':['" RETIRING "']");
    assert_refused(&stage, "unsupported", "", "'events':['slots']");
}
END_TEST

START_TEST(an_intel_core_without_a_model_has_the_topdown_events_that_sysfs_lists)
{
    struct kernel *sim = sim_new(&(struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct error error;

    sim_set_call_cost(sim, CALL_COST_NS);
    sim_set_file(sim, "/proc/cpuinfo", "vendor_id : GenuineIntel\ncpu family : 19\nmodel : 1\n");
    sim_set_load(sim, 0, STEADY);

    struct stage stage = {harness_start(sim, NULL, &error), sim, NULL};

    stage.client = harness_connect(stage.harness);

    struct ticket ticket = stage_open(&stage, "'events':['" RETIRING "','ipc']");

    ASSERT_NEXT_WINDOW(&stage, &ticket, RETIRING, RETIRING_CODE, "exact", EXACTLY);
    harness_free(stage.harness);
    kernel_free(sim);
}
END_TEST

START_TEST(pairs_leave_room_for_each_kind_of_target)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_ZEN4});
    struct ticket tickets[TARGET_COUNT];

    for (enum target target = 0; target < TARGET_COUNT; target++)
        tickets[target] = open_on(&scene, target, FLOPS, ",'r1c7'", "");
    stage_wait_ms(&scene.stage, 20000);
    for (enum target target = 0; target < TARGET_COUNT; target++)
        assert_since(&scene, &tickets[target], FLOPS, FLOPS_CODE, "estimated");
}
END_TEST

START_TEST(no_more_than_three_pairs_can_be_pinned)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ZEN4});

    assert_refused(&stage, "limit", "do not fit",
                   "'events':['r103','r203','r403','rc3'],'pinned':true");
    stage_open(&stage, "'events':['r103','r203','r403'],'pinned':true");
}
END_TEST

START_TEST(more_offcore_events_than_registers_take_turns)
{
    static const char *const names[] = {"LLC-loads", "LLC-load-misses", "LLC-stores",
                                        "cpu/event=0x2a,umask=1,offcore_rsp=0x800800000/"};
    static const uint64_t responses[] = {0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x800800000};
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct ticket ticket = open_on(
        &scene, (enum target)_i, names[0],
        ",'LLC-load-misses','LLC-stores','cpu/event=0x2a,umask=1,offcore_rsp=0x800800000/'", "");

    stage_wait_ms(&scene.stage, 10000);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_since(&scene, &ticket, names[i],
                     (struct event_code){PERF_TYPE_RAW, 0x12a, .config1 = responses[i]},
                     "estimated");
}
END_TEST

void add_slots_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_exact_while_it_fits_and_estimated_when_multiplexed, 0,
                        ARRAY_LENGTH(events) * TARGET_COUNT);
    tcase_add_loop_test(tests, it_is_exact_when_pinned_beside_a_rotation, 0,
                        ARRAY_LENGTH(events) * TARGET_COUNT);
    tcase_add_test(tests, topdown_events_come_and_go_without_disturbing_exact_counts);
    tcase_add_loop_test(tests,
                        topdown_events_of_different_modes_take_turns_under_leaders_of_their_own, 0,
                        TARGET_COUNT);
    tcase_add_loop_test(tests, a_second_kind_of_target_is_told_that_slots_are_taken, TARGET_CGROUP,
                        TARGET_COUNT);
    tcase_add_test(tests, topdown_events_are_attributed_only_where_a_session_names_them);
    tcase_add_test(tests, topdown_events_return_after_hotplug_and_after_a_rival);
    tcase_add_test(tests, a_guest_is_told_that_it_lacks_the_topdown_events);
    tcase_add_test(tests, an_intel_core_without_a_model_has_the_topdown_events_that_sysfs_lists);
    tcase_add_test(tests, pairs_leave_room_for_each_kind_of_target);
    tcase_add_test(tests, no_more_than_three_pairs_can_be_pinned);
    tcase_add_loop_test(tests, more_offcore_events_than_registers_take_turns, 0, TARGET_COUNT);
}
