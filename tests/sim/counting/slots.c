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
    struct fixture fixture;
    pid_t process;
};

static void scene_free(struct scene *scene)
{
    fixture_free(&scene->fixture);
}

#define SCENE CLEANUP(scene_free) struct scene

/* One process in the cgroup "work" has the only CPU. */
static struct scene scene_new(struct sim_machine machine)
{
    struct scene scene = {.fixture = fixture_new(machine)};

    scene.process = sim_spawn_process(scene.fixture.sim, (struct sim_process){0});
    sim_create_cgroup(scene.fixture.sim, "work", 0);
    sim_set_load(scene.fixture.sim, 0,
                 &(struct sim_load){.thread = scene.process, .cgroup = "work"});
    return scene;
}

static struct test_session open_on(const struct scene *scene, enum target target, const char *name,
                                   const char *others, const char *more)
{
    if (target == TARGET_PROCESS)
        return fixture_open(&scene->fixture, "'events':['%s'%s],'pid':%d%s", name, others,
                            scene->process, more);
    return fixture_open(&scene->fixture, "'events':['%s'%s]%s%s", name, others,
                        target == TARGET_CGROUP ? ",'cgroup':'work'" : "", more);
}

static void assert_since(const struct scene *scene, const struct test_session *session,
                         const char *name, struct event_code code, const char *status)
{
    ASSERT_COUNT(&scene->fixture, session, name, status,
                 truth_since(&scene->fixture, session, code, EVERYWHERE),
                 strcmp(status, "exact") == 0 ? EXACTLY : ESTIMATED);
}

START_TEST(it_is_exact_while_it_fits_and_estimated_when_multiplexed)
{
    size_t event = (size_t)_i / TARGET_COUNT;
    enum target target = (enum target)(_i % TARGET_COUNT);
    SCENE scene = scene_new((struct sim_machine){.model = events[event].model});
    const char *name = events[event].name;
    struct test_session session = open_on(&scene, target, name, ",'ipc','r1c7','r2c7'", "");

    fixture_wait_ms(&scene.fixture, 1000);
    assert_since(&scene, &session, name, RAW(events[event].config), "exact");
    fixture_close(&scene.fixture, &session);
    session = open_on(&scene, target, name, ",'ipc'," NINE_OTHERS, "");
    fixture_wait_ms(&scene.fixture, 10000);
    assert_since(&scene, &session, name, RAW(events[event].config), "estimated");
    assert_since(&scene, &session, "r1c7", RAW(0x1c7), "estimated");
}
END_TEST

START_TEST(it_is_exact_when_pinned_beside_a_rotation)
{
    size_t event = (size_t)_i / TARGET_COUNT;
    SCENE scene = scene_new((struct sim_machine){.model = events[event].model});
    struct test_session crowd = open_on(&scene, TARGET_CPU, "ipc", "," NINE_OTHERS, "");
    struct test_session pinned =
        open_on(&scene, (enum target)(_i % TARGET_COUNT), events[event].name, "", ",'pinned':true");

    fixture_wait_ms(&scene.fixture, 10000);
    assert_since(&scene, &pinned, events[event].name, RAW(events[event].config), "exact");
    assert_since(&scene, &crowd, "r1c7", RAW(0x1c7), "estimated");
}
END_TEST

START_TEST(topdown_events_come_and_go_without_disturbing_exact_counts)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct test_session plain = open_on(&scene, TARGET_CPU, "ipc", "", "");

    fixture_wait_ms(&scene.fixture, 500);

    struct test_session first = open_on(&scene, TARGET_CPU, RETIRING, "", "");

    fixture_wait_ms(&scene.fixture, 500);

    struct test_session second = open_on(&scene, TARGET_CPU, "topdown-l2", "", "");

    fixture_wait_ms(&scene.fixture, 500);
    assert_since(&scene, &second, "cpu/topdown-mem-bound/", RAW(0x8700), "exact");
    fixture_close(&scene.fixture, &second);
    fixture_wait_ms(&scene.fixture, 500);
    assert_since(&scene, &first, RETIRING, RETIRING_CODE, "exact");
    fixture_close(&scene.fixture, &first);
    fixture_wait_ms(&scene.fixture, 500);
    assert_since(&scene, &plain, "instructions", INSTRUCTIONS, "exact");
    ck_assert_uint_eq(hardware_events(&scene.fixture), 2);
}
END_TEST

START_TEST(topdown_events_of_different_modes_take_turns_under_leaders_of_their_own)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct test_session session =
        open_on(&scene, (enum target)_i, RETIRING, ",'cpu/topdown-retiring/:u'", "");
    struct event_code user = RETIRING_CODE;

    user.exclude_kernel = true;
    fixture_wait_ms(&scene.fixture, 10000);
    assert_since(&scene, &session, RETIRING, RETIRING_CODE, "estimated");
    assert_since(&scene, &session, "cpu/topdown-retiring/:u", user, "estimated");
}
END_TEST

START_TEST(a_second_kind_of_target_is_told_that_slots_are_taken)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct test_session cpu = open_on(&scene, TARGET_CPU, RETIRING, "", "");
    struct test_session other = open_on(&scene, (enum target)_i, RETIRING, ",'ipc'", "");

    fixture_wait_ms(&scene.fixture, 5000);

    json_auto_t *reading = fixture_read(&scene.fixture, &other, "");

    ck_assert_str_eq(series_of(reading, RETIRING).status, "not_counted");
    assert_causes(reading, RETIRING, "[\"no_counter\"]", "counter");
    ASSERT_NEAR(series_of(reading, "instructions").value,
                truth_since(&scene.fixture, &other, INSTRUCTIONS, EVERYWHERE), ESTIMATED);
    assert_since(&scene, &cpu, RETIRING, RETIRING_CODE, "exact");
}
END_TEST

static size_t open_topdown_events(const struct fixture *fixture)
{
    struct sim_event open[64];
    size_t count = sim_list_events(fixture->sim, open, ARRAY_LENGTH(open));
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
    struct test_session shares = open_on(&scene, TARGET_CGROUP, "topdown", "", "");

    fixture_wait_ms(&scene.fixture, 1000);
    ck_assert_uint_eq(open_topdown_events(&scene.fixture), 0);
    ASSERT_COUNT(&scene.fixture, &shares, "topdown-backend", "exact", 0.45, 0.01);

    struct test_session cpu = open_on(&scene, TARGET_CPU, RETIRING, "", "");
    struct test_session named = open_on(&scene, TARGET_CGROUP, RETIRING, "", "");

    fixture_wait_ms(&scene.fixture, 1000);
    ck_assert_uint_eq(open_topdown_events(&scene.fixture), 1);
    assert_since(&scene, &named, RETIRING, RETIRING_CODE, "exact");
    assert_since(&scene, &cpu, RETIRING, RETIRING_CODE, "exact");
}
END_TEST

START_TEST(topdown_events_return_after_hotplug_and_after_a_competitor)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS, .cpus = "0-1"});
    struct test_session session =
        fixture_open(&fixture, "'events':['" RETIRING "','instructions']");
    unsigned competitor = sim_add_competitor(
        fixture.sim,
        (struct sim_competitor){.cpu = 0, .events = 1, .code = &RAW(0x400), .pinned = true});

    sim_set_cpu_online(fixture.sim, 1, false);
    fixture_wait_ms(&fixture, 1000);
    sim_set_cpu_online(fixture.sim, 1, true);
    sim_set_load(fixture.sim, SIM_ALL_CPUS, STEADY);
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, RETIRING).status, "partial");
    sim_remove_competitor(fixture.sim, competitor);
    fixture_wait_ms(&fixture, 5000);
    ASSERT_NEXT_WINDOW(&fixture, &session, RETIRING, RETIRING_CODE, "exact", EXACTLY);
}
END_TEST

START_TEST(a_guest_is_told_that_it_lacks_the_topdown_events)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS_VM});

    assert_refused(&fixture, "unsupported", "hypervisor", "'events':['" RETIRING "']");
    assert_refused(&fixture, "unsupported", "", "'events':['slots']");
}
END_TEST

START_TEST(an_intel_core_without_a_model_has_the_topdown_events_that_sysfs_lists)
{
    struct kernel *sim = sim_new(&(struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct error error;

    sim_set_call_cost(sim, CALL_COST_NS);
    sim_set_file(sim, "/proc/cpuinfo", "vendor_id : GenuineIntel\ncpu family : 19\nmodel : 1\n");
    sim_set_load(sim, 0, STEADY);

    struct fixture fixture = {harness_start(sim, NULL, &error), sim, NULL};

    fixture.client = harness_connect(fixture.harness);

    struct test_session session = fixture_open(&fixture, "'events':['" RETIRING "','ipc']");

    ASSERT_NEXT_WINDOW(&fixture, &session, RETIRING, RETIRING_CODE, "exact", EXACTLY);
    harness_free(fixture.harness);
    kernel_free(sim);
}
END_TEST

START_TEST(pairs_leave_room_for_each_kind_of_target)
{
    SCENE scene = scene_new((struct sim_machine){.model = SIM_ZEN4});
    struct test_session sessions[TARGET_COUNT];

    for (enum target target = 0; target < TARGET_COUNT; target++)
        sessions[target] = open_on(&scene, target, FLOPS, ",'r1c7'", "");
    fixture_wait_ms(&scene.fixture, 20000);
    for (enum target target = 0; target < TARGET_COUNT; target++)
        assert_since(&scene, &sessions[target], FLOPS, FLOPS_CODE, "estimated");
}
END_TEST

START_TEST(no_more_than_three_pairs_can_be_pinned)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ZEN4});

    assert_refused(&fixture, "limit", "do not fit",
                   "'events':['r103','r203','r403','rc3'],'pinned':true");
    fixture_open(&fixture, "'events':['r103','r203','r403'],'pinned':true");
}
END_TEST

START_TEST(more_offcore_events_than_registers_take_turns)
{
    static const char *const names[] = {"LLC-loads", "LLC-load-misses", "LLC-stores",
                                        "cpu/event=0x2a,umask=1,offcore_rsp=0x800800000/"};
    static const uint64_t responses[] = {0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x800800000};
    SCENE scene = scene_new((struct sim_machine){.model = SIM_SAPPHIRE_RAPIDS});
    struct test_session session = open_on(
        &scene, (enum target)_i, names[0],
        ",'LLC-load-misses','LLC-stores','cpu/event=0x2a,umask=1,offcore_rsp=0x800800000/'", "");

    fixture_wait_ms(&scene.fixture, 10000);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_since(&scene, &session, names[i],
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
    tcase_add_test(tests, topdown_events_return_after_hotplug_and_after_a_competitor);
    tcase_add_test(tests, a_guest_is_told_that_it_lacks_the_topdown_events);
    tcase_add_test(tests, an_intel_core_without_a_model_has_the_topdown_events_that_sysfs_lists);
    tcase_add_test(tests, pairs_leave_room_for_each_kind_of_target);
    tcase_add_test(tests, no_more_than_three_pairs_can_be_pinned);
    tcase_add_loop_test(tests, more_offcore_events_than_registers_take_turns, 0, TARGET_COUNT);
}
