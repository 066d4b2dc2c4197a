/* The BPF program in the real daemon: when it is there, with which rights, and what it sees. */
#include "daemon/kernel/attribution.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"
#include "tests/e2e/support/tree.h"
#include "tests/support/attribution.h"

#define BIT(number) (UINT64_C(1) << (number))
#define ROOT_CGROUP "{'events':['page-faults'],'cgroup':'/'}"

static bool proc_file_holds(pid_t pid, const char *file, const char *words)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", (int)pid, (int)pid, file);

    CLEANUP(free_pointer) char *text = e2e_read_file(path);

    return strstr(text, words) != NULL;
}

/* `reason` is words of why attribution is native, or NULL if it is not. */
static void assert_counts_cgroups(struct e2e_client *client, const char *reason)
{
    struct e2e_session session = e2e_open(client, ROOT_CGROUP);
    json_auto_t *info = e2e_call(client, "daemon.info", "{}");

    ck_assert_str_eq(E2E_TEXT(info, "attribution"), reason ? "native" : "bpf");
    if (reason)
        e2e_assert_holds(E2E_TEXT(info, "attribution_reason"), reason);
    e2e_fault_pages(1000);
    ck_assert_int_ge(e2e_count(client, session.id, "page-faults"), 1000);
}

START_TEST(the_program_is_there_only_while_a_session_needs_it_and_libbpf_never)
{
    struct e2e_daemon daemon;
    struct e2e_client client;

    e2e_daemon_start(&daemon, "[session cpus]\nevents = os\n");
    ck_assert_uint_eq(e2e_daemon_descriptors(&daemon, "bpf"), 0);
    e2e_connect(&client, &daemon);
    assert_counts_cgroups(&client, NULL);

    pid_t helper = find_child(daemon.process.pid);

    ck_assert_uint_gt(e2e_daemon_descriptors(&daemon, "bpf"), 0);
    ck_assert_uint_eq(status_field(daemon.process.pid, "CapPrm", 16), 0);
    ck_assert(!proc_file_holds(daemon.process.pid, "maps", "libbpf"));
    ck_assert(!proc_file_holds(helper, "maps", "libbpf"));
    ck_assert(!proc_file_holds(helper, "children", " "));
    e2e_disconnect(&client);
    E2E_AWAIT(e2e_daemon_descriptors(&daemon, "bpf") == 0);
    E2E_AWAIT(!proc_file_holds(daemon.process.pid, "maps", "bpf-map"));
    e2e_daemon_stop(&daemon);
}
END_TEST

static const struct {
    uint64_t capabilities;
    const char *reason;
} rights[] = {
    {BIT(CAP_SYS_ADMIN), NULL},
    {BIT(CAP_PERFMON) | BIT(CAP_BPF), NULL},
    {BIT(CAP_PERFMON), "CAP_BPF"},
};

START_TEST(loading_takes_sys_admin_or_bpf_beside_perfmon)
{
    struct e2e_daemon daemon;
    struct e2e_client client;

    start_service(&daemon, rights[_i].capabilities, NULL);
    e2e_connect(&client, &daemon);
    assert_counts_cgroups(&client, rights[_i].reason);
    ck_assert_uint_eq(status_field(find_child(daemon.process.pid), "CapEff", 16),
                      rights[_i].capabilities & ~BIT(CAP_BPF));
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

static void hide_libbpf(void *context)
{
    void *library = dlopen("libbpf.so.1", RTLD_LAZY);
    struct link_map *map;

    (void)context;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) || unshare(CLONE_NEWNS) ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
        mount("/dev/null", map->l_name, NULL, MS_BIND, NULL))
        _exit(EXIT_FAILURE);
}

START_TEST(if_loading_fails_cgroups_are_counted_natively_and_the_cause_is_told)
{
    struct e2e_daemon daemon;
    struct e2e_client client;

    e2e_daemon_init(&daemon, NULL);
    e2e_daemon_launch(&daemon, hide_libbpf, NULL);
    e2e_connect(&client, &daemon);
    assert_counts_cgroups(&client, "install libbpf");
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

/* The place of a pid among a reading's keys. */
static size_t find_pid(json_t *reading, pid_t pid)
{
    size_t index;
    json_t *key;

    json_array_foreach (E2E_GET(reading, "keys"), index, key)
        if (json_integer_value(key) == pid)
            return index;
    ck_abort_msg("process %d has no key", (int)pid);
    return 0;
}

static bool is_exact(json_t *counter, size_t key)
{
    json_t *statuses = json_object_get(counter, "statuses");
    json_t *status = statuses ? json_array_get(statuses, key) : E2E_GET(counter, "status");

    return strcmp(json_string_value(status), "exact") == 0;
}

START_TEST(two_hundred_short_processes_each_agree_with_their_own_rusage)
{
    enum { PROCESSES = 200, AT_ONCE = 4 };
    struct e2e_daemon daemon;
    struct e2e_client client;
    struct rusage usages[PROCESSES];
    pid_t pids[PROCESSES];
    unsigned exact = 0;

    e2e_daemon_start(&daemon, NULL);
    e2e_connect(&client, &daemon);

    struct e2e_session session = e2e_open(&client, "{'events':['minor-faults'],'processes':true}");

    for (unsigned i = 0; i < PROCESSES + AT_ONCE; i++) {
        if (i >= AT_ONCE)
            ck_assert_int_gt(wait4(pids[i - AT_ONCE], NULL, 0, &usages[i - AT_ONCE]), 0);
        if (i < PROCESSES && (pids[i] = fork()) == 0) {
            e2e_fault_pages(20 + i);
            _exit(EXIT_SUCCESS);
        }
    }

    json_auto_t *reading =
        e2e_call(&client, "session.read", "{'session':'%s','by':'process'}", session.id);
    json_t *faults = E2E_GET(reading, "counters", "minor-faults");

    for (unsigned i = 0; i < PROCESSES; i++) {
        size_t key = find_pid(reading, pids[i]);

        /* Some kernels skip the hook now and then, which must show as partial. */
        if (!is_exact(faults, key))
            continue;
        exact++;
        ck_assert_int_eq(json_integer_value(json_array_get(E2E_GET(faults, "values"), key)),
                         usages[i].ru_minflt);
    }
    printf("%u of %d processes are exact and equal their rusage\n", exact, PROCESSES);
    fflush(stdout);
    ck_assert_uint_ge(exact, PROCESSES * 9 / 10);
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

/* The rest use the kernel layer by itself, to see single charges. */

struct watched {
    /* How its cgroup's path ends, or NULL for any; and its pid, or 0 for any. */
    const char *ending;
    pid_t pid;
    uint64_t span_ns;
    bool uncertain;
    struct watched *also;
};

static void watch_charge(void *context, const struct kernel_charge *charge)
{
    const char *name = charge->cgroup ? strrchr(charge->cgroup, '/') : NULL;

    for (struct watched *each = context; each; each = each->also) {
        if (each->ending && (!name || strcmp(name, each->ending) != 0))
            continue;
        if (each->pid && charge->pid != each->pid)
            continue;
        each->span_ns += charge->span_ns;
        each->uncertain = each->uncertain || charge->uncertain;
    }
}

static struct kernel *start_attributing(void)
{
    struct kernel *kernel = kernel_start();
    struct pollfd notices = {.fd = kernel_notice_descriptor(kernel), .events = POLLIN};
    int status;

    while ((status = kernel_attribution_start(kernel)) == -EINPROGRESS) {
        ck_assert_int_eq(poll(&notices, 1, E2E_PATIENCE_MS), 1);
        kernel_take_notices(kernel);
    }
    ck_assert_int_eq(status, 0);
    return kernel;
}

static void collect(struct kernel *kernel, int cpu, struct watched *watched)
{
    static const struct kernel_attribution_plan plan = {.active = true, .by_process = true};

    ck_assert_int_eq(kernel_attribution_collect(kernel, cpu, &plan, watch_charge, watched), 0);
}

/* Check's first process makes and removes it, since a test gives up its capabilities. */
static struct tree tree;

static void make_tree(void)
{
    tree_init(&tree);
}

static void remove_tree(void)
{
    tree_remove(&tree);
}

static void move(const char *cgroup, pid_t process)
{
    char path[PATH_MAX];
    char number[16];

    snprintf(path, sizeof(path), "%s/%s/cgroup.procs", tree.root, cgroup);
    snprintf(number, sizeof(number), "%d", (int)process);
    e2e_write_file(path, number);
}

/* It may be off its CPU during a move, and is then rightly certain. So this tries until it is not.
 */
START_TEST(a_task_that_is_moved_while_it_runs_elsewhere_makes_both_cgroups_uncertain)
{
    tree_create(&tree, "home");
    tree_create(&tree, "away");

    pid_t spinner = fork();

    if (spinner == 0) {
        alarm(E2E_PATIENCE_MS / 1000);
        e2e_run_on_cpu(1);
        for (;;)
            continue;
    }
    e2e_run_on_cpu(0);
    move("home", spinner);

    struct kernel *kernel = start_attributing();
    struct watched away = {.ending = "/away"};
    struct watched home = {.ending = "/home", .also = &away};

    /* On a busy machine, the spinner may be waiting for its CPU through many moves. */
    uint64_t end_ms = e2e_now_ms() + E2E_PATIENCE_MS / 2;

    while (!(home.uncertain && away.uncertain) && e2e_now_ms() < end_ms) {
        collect(kernel, 0, NULL);
        collect(kernel, 1, NULL);
        home.uncertain = away.uncertain = false;
        move("away", spinner);
        move("home", spinner);
        collect(kernel, 0, &home);
        collect(kernel, 1, &home);
    }
    tree_stop_load(spinner);
    kernel_free(kernel);
    ck_assert(home.uncertain && away.uncertain);
}
END_TEST

START_TEST(a_task_that_moves_itself_is_charged_to_each_cgroup_in_turn)
{
    bool certain = false;

    tree_create(&tree, "first");
    tree_create(&tree, "second");
    e2e_run_on_cpu(0);

    struct kernel *kernel = start_attributing();

    for (int tries = 0; tries < 20 && !certain; tries++) {
        struct watched second = {.ending = "/second"};
        struct watched first = {.ending = "/first", .also = &second};

        collect(kernel, 0, NULL);
        move("first", 0);
        move("second", 0);
        collect(kernel, 0, &first);
        certain = first.span_ns && second.span_ns && !first.uncertain && !second.uncertain;
    }
    kernel_free(kernel);
    ck_assert(certain);
}
END_TEST

static _Noreturn void watch_from_a_pid_namespace(void)
{
    struct kernel *kernel = start_attributing();
    struct watched outside = {.pid = KERNEL_PID_HIDDEN};
    struct watched self = {.pid = 1, .also = &outside};

    for (int tries = 0; tries < 5000 && !(self.span_ns && outside.span_ns); tries++) {
        collect(kernel, 0, &self);
        e2e_sleep_ms(2);
    }
    _exit(self.span_ns && outside.span_ns ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The namespace is made in a child, since a process whose own has ended can start no other. */
START_TEST(pids_are_those_of_the_daemons_namespace_and_others_are_hidden)
{
    int status = -1;

    e2e_run_on_cpu(0);

    pid_t outer = fork();

    if (outer == 0) {
        if (unshare(CLONE_NEWPID) == 0 && fork() == 0)
            watch_from_a_pid_namespace();
        while (waitpid(-1, &status, WNOHANG) == 0)
            e2e_sleep_ms(1);
        _exit(status != 0);
    }
    ck_assert_int_eq(waitpid(outer, &status, 0), outer);
    ck_assert_int_eq(status, 0);
}
END_TEST

void add_attribution_tests(TCase *tests)
{
    const TTest *const all[] = {
        the_program_is_there_only_while_a_session_needs_it_and_libbpf_never,
        if_loading_fails_cgroups_are_counted_natively_and_the_cause_is_told,
        two_hundred_short_processes_each_agree_with_their_own_rusage,
        a_task_that_moves_itself_is_charged_to_each_cgroup_in_turn,
        pids_are_those_of_the_daemons_namespace_and_others_are_hidden,
    };
    const TTest *on_two_cpus =
        a_task_that_is_moved_while_it_runs_elsewhere_makes_both_cgroups_uncertain;
    const char *lack = attribution_lack();

    if (!lack && tree_is_possible())
        tcase_add_unchecked_fixture(tests, make_tree, remove_tree);
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++) {
        if (lack)
            skip_test(all[i], lack);
        else
            tree_add_test(tests, all[i]);
    }
    if (lack || sysconf(_SC_NPROCESSORS_ONLN) < 2)
        skip_test(on_two_cpus, lack ? lack : "it needs two CPUs");
    else
        tree_add_test(tests, on_two_cpus);
    /* Above level 2, CAP_PERFMON may not be enough to count. */
    if (lack)
        skip_test(loading_takes_sys_admin_or_bpf_beside_perfmon, lack);
    else
        tcase_add_loop_test(tests, loading_takes_sys_admin_or_bpf_beside_perfmon, 0,
                            paranoid_level() > 2 ? 1 : ARRAY_LENGTH(rights));
}
