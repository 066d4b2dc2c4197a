/* The portable metrics recover what the simulated loads really did. */
#include <stdio.h>

#include "tests/sim/counting/cases.h"

#define ONE_POINT 0.01
/* With these, the metrics' events do not fit on any of the CPUs at once. */
#define CROWD "'flops','llc-mpki','ipc','branch','cache','tlb'"

enum target { TARGET_CPUS, TARGET_CGROUP, TARGET_PROCESS, TARGET_COUNT };
enum cgroup_method { NATIVE, ATTRIBUTED, METHOD_COUNT };

static const struct {
    const char *name;
    /* The bits of enum sim_slot that it is the sum of. */
    unsigned slots;
} shares[] = {
    {"topdown-retiring", 3 << SIM_LIGHT},
    {"topdown-bad-speculation", 3 << SIM_MISPREDICTS},
    {"topdown-frontend", 3 << SIM_FETCH_LATENCY},
    {"topdown-backend", 3 << SIM_MEMORY_STALLS},
    {"topdown-light", 1 << SIM_LIGHT},
    {"topdown-heavy", 1 << SIM_HEAVY},
    {"topdown-mispredicts", 1 << SIM_MISPREDICTS},
    {"topdown-machine-clears", 1 << SIM_MACHINE_CLEARS},
    {"topdown-fetch-latency", 1 << SIM_FETCH_LATENCY},
    {"topdown-fetch-bandwidth", 1 << SIM_FETCH_BANDWIDTH},
    {"topdown-memory", 1 << SIM_MEMORY_STALLS},
    {"topdown-core", 1 << SIM_CORE_STALLS},
};

#define FIRST_LEVEL 4

static const struct {
    enum sim_model model;
    unsigned threads_per_core;
    size_t shares;
} machines[] = {
    {SIM_SAPPHIRE_RAPIDS, 2, ARRAY_LENGTH(shares)},
    {SIM_SAPPHIRE_RAPIDS_VM, 1, ARRAY_LENGTH(shares)},
    {SIM_ZEN4, 2, ARRAY_LENGTH(shares)},
    {SIM_NEOVERSE_V2, 1, FIRST_LEVEL},
    {SIM_SKYLAKE_SERVER, 2, FIRST_LEVEL},
};

static double true_share(const struct sim_breakdown *truth, size_t share)
{
    double sum = 0;

    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++)
        if (shares[share].slots >> slot & 1)
            sum += truth->shares[slot];
    return sum;
}

static void assert_breakdown(const json_t *reading, const struct sim_breakdown *truth, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        struct series series = series_of(reading, shares[i].name);

        ck_assert_msg(fabs(series.value - true_share(truth, i)) < ONE_POINT,
                      "%s is %.4f (%s), and the truth %.4f", shares[i].name, series.value,
                      series.status, true_share(truth, i));
        ck_assert_str_ne(series.status, "partial");
        if (i < FIRST_LEVEL)
            sum += series.value;
    }
    ck_assert_double_eq_tol(sum, 1, ONE_POINT);
}

/* A service with work of its own kind shares both CPUs with ordinary work. Returns its process. */
static pid_t start_service(const struct fixture *fixture, enum sim_work work)
{
    pid_t process = sim_spawn_process(fixture->sim, (struct sim_process){0});

    sim_create_cgroup(fixture->sim, "service", 0);
    sim_add_load(fixture->sim, SIM_ALL_CPUS, &(struct sim_load){.shape = SIM_PHASES});
    for (int cpu = 0; cpu < 2; cpu++)
        sim_add_load(
            fixture->sim, cpu,
            &(struct sim_load){.shape = SIM_PERIODIC,
                               .period_ns = 37 * NS_PER_MS,
                               .duty = 0.6,
                               .thread = cpu ? sim_spawn_thread(fixture->sim, process) : process,
                               .cgroup = "service",
                               .work = work});
    return process;
}

static struct test_session open_on(const struct fixture *fixture, enum target target, pid_t process,
                                   const char *events)
{
    if (target == TARGET_PROCESS)
        return fixture_open(fixture, "'events':[%s],'pid':%d", events, process);
    return fixture_open(fixture, "'events':[%s]%s", events,
                        target == TARGET_CGROUP ? ",'cgroup':'service'" : "");
}

static struct sim_scope scope_of(enum target target, pid_t process,
                                 const struct test_session *session)
{
    return (struct sim_scope){.cgroup = target == TARGET_CGROUP ? "service" : NULL,
                              .process = target == TARGET_PROCESS ? process : 0,
                              .from = session->opened_at};
}

static struct fixture fixture_of(size_t machine, enum cgroup_method method, uint64_t seed)
{
    return fixture_new((struct sim_machine){.model = machines[machine].model,
                                            .threads_per_core = machines[machine].threads_per_core,
                                            .cpus = "0-1",
                                            .attribution = method == ATTRIBUTED,
                                            .seed = seed});
}

static void recover_each_kind_of_work(size_t machine, enum target target, enum cgroup_method method)
{
    for (enum sim_work work = 0; work < SIM_WORK_COUNT; work++) {
        FIXTURE fixture = fixture_of(machine, method, work);
        pid_t process = start_service(&fixture, work);
        struct test_session session = open_on(&fixture, target, process, "'topdown-l2'," CROWD);
        struct sim_scope scope = scope_of(target, process, &session);

        fixture_wait_ms(&fixture, 20000);

        struct sim_breakdown truth = sim_true_breakdown(fixture.sim, scope);
        double instructions = sim_truth(fixture.sim, INSTRUCTIONS, scope);
        json_auto_t *reading = fixture_read(&fixture, &session, "");

        ck_assert_str_eq(series_of(reading, "topdown-frontend").status, "estimated");
        assert_breakdown(reading, &truth, machines[machine].shares);
        /* Ordinary work's events each have phases of their own, which the truth does not follow. */
        if (target == TARGET_CPUS)
            continue;
        ASSERT_NEAR(series_of(reading, "flops").value, truth.flops / 20, 0.05);
        ASSERT_NEAR(series_of(reading, "llc-mpki").value, 1000 * truth.llc_misses / instructions,
                    0.05);
    }
}

START_TEST(a_known_breakdown_is_recovered_while_multiplexed)
{
    enum target target = (enum target)(_i % TARGET_COUNT);

    recover_each_kind_of_work((size_t)_i / TARGET_COUNT, target, NATIVE);
    if (target == TARGET_CGROUP)
        recover_each_kind_of_work((size_t)_i / TARGET_COUNT, target, ATTRIBUTED);
}
END_TEST

START_TEST(cpus_a_cgroup_and_a_process_have_their_breakdowns_at_the_same_time)
{
    FIXTURE fixture =
        fixture_of((size_t)_i / METHOD_COUNT, (enum cgroup_method)(_i % METHOD_COUNT), 7);
    pid_t process = start_service(&fixture, SIM_MEMORY_BOUND);
    struct test_session sessions[TARGET_COUNT];

    for (enum target target = 0; target < TARGET_COUNT; target++)
        sessions[target] = open_on(&fixture, target, process, "'topdown'");
    fixture_wait_ms(&fixture, 30000);
    for (enum target target = 0; target < TARGET_COUNT; target++) {
        struct sim_breakdown truth =
            sim_true_breakdown(fixture.sim, scope_of(target, process, &sessions[target]));
        json_auto_t *reading = fixture_read(&fixture, &sessions[target], "");

        assert_breakdown(reading, &truth, FIRST_LEVEL);
    }
}
END_TEST

START_TEST(a_hybrid_cpu_weighs_each_type_of_core_by_its_slots)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-1"});

    sim_add_load(fixture.sim, 0, &(struct sim_load){.work = SIM_COMPUTE_BOUND});
    sim_add_load(fixture.sim, 1, &(struct sim_load){.work = SIM_MEMORY_BOUND});

    struct test_session whole = fixture_open(&fixture, "'events':['topdown','llc-mpki','flops']");
    struct test_session small = fixture_open(&fixture, "'events':['topdown'],'cpus':'1'");

    fixture_wait_ms(&fixture, 2000);

    struct sim_breakdown both = sim_true_breakdown(fixture.sim, EVERYWHERE);
    struct sim_breakdown atom = sim_true_breakdown(fixture.sim, (struct sim_scope){.cpus = "1"});
    json_auto_t *by_cpu = fixture_read(&fixture, &whole, ",'by':'cpu'");
    json_auto_t *of_atom = fixture_read(&fixture, &small, "");

    assert_breakdown(by_cpu, &both, FIRST_LEVEL);
    assert_breakdown(of_atom, &atom, FIRST_LEVEL);
    ASSERT_NEAR(value_under(by_cpu, "topdown-retiring", "0"), 0.70, 0.01);
    ASSERT_NEAR(value_under(by_cpu, "topdown-retiring", "1"), 0.10, 0.01);
    ASSERT_NEAR(value_under(by_cpu, "llc-mpki", "1"), 40, 0.01);
    ck_assert_str_eq(series_of(by_cpu, "flops").status, "unsupported");
    assert_causes(by_cpu, "flops", NULL, "E-cores");
}
END_TEST

START_TEST(bandwidth_and_power_are_those_of_the_packages)
{
    static const enum sim_model models[] = {SIM_SKYLAKE, SIM_SKYLAKE_SERVER, SIM_SAPPHIRE_RAPIDS,
                                            SIM_ZEN4};
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = models[_i], .cpus = "0-3", .packages = 2});

    sim_add_load(fixture.sim, 3, &(struct sim_load){.work = SIM_MEMORY_BOUND});

    struct test_session session = fixture_open(
        &fixture, "'events':['memory-read-bandwidth','memory-bandwidth','package-power']");

    fixture_wait_ms(&fixture, 2000);

    double misses = sim_true_breakdown(fixture.sim, EVERYWHERE).llc_misses / 2;
    json_auto_t *reading = fixture_read(&fixture, &session, ",'by':'package'");
    double reads = value_under(reading, "memory-read-bandwidth", "1") -
                   value_under(reading, "memory-read-bandwidth", "0");
    double all = value_under(reading, "memory-bandwidth", "1") -
                 value_under(reading, "memory-bandwidth", "0");

    ASSERT_NEAR(reads, 64 * 1.5 * misses, 0.01);
    ASSERT_NEAR(all, 64 * 2 * misses, 0.01);
    ASSERT_NEAR(series_of(reading, "package-power").value, 2 * 20, EXACTLY);
    assert_refused(&fixture, "unsupported", "count it on CPUs",
                   "'events':['memory-bandwidth'],'cgroup':'/'");
}
END_TEST

void add_topdown_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_known_breakdown_is_recovered_while_multiplexed, 0,
                        ARRAY_LENGTH(machines) * TARGET_COUNT);
    tcase_add_loop_test(tests, cpus_a_cgroup_and_a_process_have_their_breakdowns_at_the_same_time,
                        0, ARRAY_LENGTH(machines) * METHOD_COUNT);
    tcase_add_test(tests, a_hybrid_cpu_weighs_each_type_of_core_by_its_slots);
    tcase_add_loop_test(tests, bandwidth_and_power_are_those_of_the_packages, 0, 4);
}
