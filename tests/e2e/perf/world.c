#include "tests/e2e/perf/world.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct worker {
    const char *fifo;
    uint64_t pages;
};

static void *work(void *context)
{
    const struct worker *worker = context;
    int requests = open(worker->fifo, O_RDWR);
    int replies = open("done", O_RDWR);
    char byte;

    if (strcmp(worker->fifo, "t") == 0)
        dprintf(replies, "%d\n", gettid());
    while (read(requests, &byte, 1) == 1) {
        e2e_fault_pages(worker->pages);
        dprintf(replies, "\n");
    }
    _exit(EXIT_FAILURE);
}

/* `second` may be NULL. */
static pid_t start_process(struct worker *first, struct worker *second)
{
    pid_t pid = fork();
    pthread_t thread;

    ck_assert_int_ge(pid, 0);
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (second && pthread_create(&thread, NULL, work, second) != 0)
        _exit(EXIT_FAILURE);
    work(first);
    return 0;
}

static void set_number(const char *variable, long number)
{
    char text[24];

    snprintf(text, sizeof(text), "%ld", number);
    ck_assert_int_eq(setenv(variable, text, 1), 0);
}

static void start_workers(struct world *world)
{
    static struct worker workers[] = {{"p", 1000}, {"t", 2000}, {"q", 4000}};
    char thread[24] = "";

    for (const char *const *fifo = E2E_ARGV("p", "t", "q", "done"); *fifo; fifo++)
        ck_assert_int_eq(mkfifo(*fifo, 0600), 0);
    e2e_write_file("ask", "for who; do echo >$who; read -r _ <done; done\n");
    world->workers[0] = start_process(&workers[0], &workers[1]);
    world->workers[1] = start_process(&workers[2], NULL);

    int replies = open("done", O_RDONLY);

    ck_assert_int_gt(read(replies, thread, sizeof(thread) - 1), 0);
    close(replies);
    set_number("P", world->workers[0]);
    set_number("Q", world->workers[1]);
    set_number("T", strtol(thread, NULL, 10));

    /* Once each has answered, none is still starting up. */
    CLEANUP(e2e_process_free) struct e2e_process first = {0};

    ck_assert_int_eq(e2e_run(&first, E2E_ARGV("sh", "ask", "q", "t", "p")), 0);
}

static void make_cgroups(struct world *world)
{
    char script[700];

    tree_init(&world->tree);
    tree_create(&world->tree, "a");
    tree_create(&world->tree, "b");
    ck_assert_int_eq(setenv("G", world->tree.root + strlen(world->tree.mount) + 1, 1), 0);
    snprintf(script, sizeof(script), "echo $$ >%s/$1/cgroup.procs && exec $TOUCH\n",
             world->tree.root);
    e2e_write_file("in", script);
}

void world_open(struct world *world, const char *config, enum world_part part)
{
    *world = (struct world){.part = part};
    /* Inherited by all that the tests run, so that each page costs a fault. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    e2e_daemon_start(&world->daemon, config);
    ck_assert_int_eq(chdir(world->daemon.folder), 0);
    ck_assert_int_eq(setenv("PMUD_SOCKET", world->daemon.socket, 1), 0);
    ck_assert_int_eq(setenv("LC_ALL", "C", 1), 0);
    ck_assert_int_eq(setenv("TOUCH", "dd if=/dev/zero of=/dev/null count=1 status=none bs=8M", 1),
                     0);
    start_workers(world);
    if (part == WORLD_WITH_CGROUPS)
        make_cgroups(world);
}

void world_close(struct world *world)
{
    for (size_t i = 0; i < ARRAY_LENGTH(world->workers); i++) {
        kill(world->workers[i], SIGKILL);
        waitpid(world->workers[i], NULL, 0);
    }
    e2e_daemon_stop(&world->daemon);
    if (world->part == WORLD_WITH_CGROUPS)
        tree_remove(&world->tree);
}

void world_run(struct e2e_process *process, const char *program, const char *script)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "STAT='%s stat'\n%s", program, script);
    e2e_run(process, E2E_ARGV("sh", "-c", buffer_text(&text)));
    ck_assert_msg(!strstr(process->err, "Sanitizer") && !strstr(process->err, "runtime error:"),
                  "%.2000s", process->err);
}

bool world_is_guest(void)
{
    return access("/run-script", F_OK) == 0 && access("/usr/bin/workload", X_OK) == 0 &&
           e2e_has_pmu();
}
