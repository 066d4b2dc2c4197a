/* What a warmed-up read may cost, counted rather than timed. */
#include <sys/epoll.h>

#include "tests/sim/harness/state.h"
#include "tests/support/suite.h"

#define CPUS 6
#define WARM_UP_READS 3
#define READS 50
#define SOFTWARE "'cpu-clock','page-faults','context-switches','cpu-migrations'"
#define HARDWARE "'r0124','r0224','r0324','r0424'"
#define MORE_HARDWARE "'r0524','r0624','r0724','r0824'"

/* The allocators have no argument to pass this in. */
static struct allocations {
    size_t by_jansson;
    size_t by_others;
} allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define COUNT_CALLS(type, name, parameters, arguments)                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        allocations.by_others++;                                                                   \
        return __real_##name arguments;                                                            \
    }

COUNT_CALLS(void *, malloc, (size_t size), (size))
COUNT_CALLS(void *, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(void *, realloc, (void *old, size_t size), (old, size))
COUNT_CALLS(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
COUNT_CALLS(char *, strdup, (const char *text), (text))
COUNT_CALLS(char *, strndup, (const char *text, size_t length), (text, length))

static void *allocate_for_jansson(size_t size)
{
    allocations.by_jansson++;
    return __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const struct scenario {
    const char *open;
    const char *by;
    /* On each CPU. */
    unsigned groups;
} SCENARIOS[] = {
    {"{'events':[" SOFTWARE "]}", "cpu", 1},
    {"{'events':[" SOFTWARE ",'ipc']}", "total", 2},
    /* Two that rotate, and one that keeps the time. */
    {"{'events':[" HARDWARE "," MORE_HARDWARE "]}", "package", 3},
    {"{'events':[" SOFTWARE "],'cgroup':'pods/*'}", "cgroup", 3},
};

static struct harness *start_machine(void)
{
    struct harness *harness =
        harness_new(&(struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-5"}, NULL);

    sim_add_load(harness_sim(harness), SIM_ALL_CPUS, &(struct sim_load){0});
    sim_create_cgroup(harness_sim(harness), "pods/a", 0);
    sim_create_cgroup(harness_sim(harness), "pods/b", 0);
    sim_create_cgroup(harness_sim(harness), "pods/c", 0);
    return harness;
}

/* The reply stays unread meanwhile, because taking it in allocates too. */
static struct allocations allocations_to_answer(struct harness_client *client)
{
    struct epoll_event interest = {.data.ptr = client};
    int poller = client->harness->poller;

    ck_assert_int_eq(epoll_ctl(poller, EPOLL_CTL_MOD, client->socket, &interest), 0);
    allocations = (struct allocations){0};
    harness_settle(client->harness);

    struct allocations made = allocations;

    interest.events = EPOLLIN;
    ck_assert_int_eq(epoll_ctl(poller, EPOLL_CTL_MOD, client->socket, &interest), 0);
    return made;
}

START_TEST(a_read_allocates_only_to_parse_and_reads_each_group_once)
{
    const struct scenario *scenario = &SCENARIOS[_i];
    struct harness *harness = start_machine();
    struct harness_client *client = harness_connect(harness);
    json_auto_t *opened = harness_call(client, "session.open", "%s", scenario->open);

    harness_advance(harness, 5 * NS_PER_S);
    for (int round = 0; round < WARM_UP_READS + READS; round++) {
        harness_advance(harness, 7 * NS_PER_MS);
        harness_send(client, "session.read", "{'session':'%s','by':'%s'}",
                     json_string_value(json_object_get(opened, "session")), scenario->by);

        uint64_t reads = sim_counts(harness_sim(harness)).reads;
        struct allocations made = allocations_to_answer(client);

        if (round >= WARM_UP_READS) {
            /* The arena of the request's tree. */
            ck_assert_uint_eq(made.by_others, 1);
            ck_assert_uint_eq(made.by_jansson, 0);
        }
        ck_assert_uint_eq(sim_counts(harness_sim(harness)).reads - reads, scenario->groups * CPUS);

        json_auto_t *reply = harness_receive(client);

        ck_assert_ptr_nonnull(json_object_get(reply, "result"));
    }
    harness_free(harness);
}
END_TEST

START_TEST(the_count_sees_the_daemon_allocate)
{
    struct harness *harness = start_machine();
    struct harness_client *client = harness_connect(harness);

    harness_send(client, "session.open", "{'events':['os']}");

    struct allocations made = allocations_to_answer(client);

    ck_assert_uint_gt(made.by_others, 1);
    json_decref(json_array());
    ck_assert_uint_gt(allocations.by_jansson, made.by_jansson);
    harness_free(harness);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = suite_with_case("cost", &tests);

    /* The linker cannot wrap the calls that shared libraries make. */
    json_set_alloc_funcs(allocate_for_jansson, free);
    uv_replace_allocator(malloc, realloc, calloc, free);
    tcase_add_loop_test(tests, a_read_allocates_only_to_parse_and_reads_each_group_once, 0,
                        ARRAY_LENGTH(SCENARIOS));
    tcase_add_test(tests, the_count_sees_the_daemon_allocate);
    return suite;
}
