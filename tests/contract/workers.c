/* Real processes that do as they are told over a socket, and otherwise sleep. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/contract/linux.h"

#define WORKERS_MAX 10

enum verb { VERB_WORK, VERB_FAULT, VERB_FORK, VERB_EXEC };

struct order {
    enum verb verb;
    /* How long to work, or the new worker's index. */
    uint64_t argument;
};

/* Check gives each test a process of its own, and so a fresh copy of this. */
static struct worker {
    pid_t id;
    /* The test's end and the worker's. */
    int sockets[2];
} workers[WORKERS_MAX];
static size_t worker_count;

void workers_prepare(void)
{
    /* So that orphans can be reaped too. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    for (size_t i = 0; i < WORKERS_MAX; i++)
        ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, workers[i].sockets),
                         0);
}

static uint64_t own_time(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static void work(uint64_t ns)
{
    for (uint64_t end = own_time() + ns; own_time() < end;) {
        for (volatile int i = 0; i < 200; i++)
            continue;
    }
}

static void fault(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = 50 * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t offset = 0; offset < size; offset += page)
        pages[offset] = 1;
    munmap(pages, size);
}

/*
 * Each answer is the worker's id, and the first says that it is ready. Returns in a new worker,
 * with its index, or with WORKERS_MAX when the test has gone.
 */
static size_t obey(size_t index)
{
    int socket = workers[index].sockets[1];
    pid_t id = getpid();
    struct order order;

    /* A copy of an event's descriptor would keep it alive after the test has closed it. */
    closefrom(workers[WORKERS_MAX - 1].sockets[1] + 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    while (write(socket, &id, sizeof(id)) > 0 && read(socket, &order, sizeof(order)) > 0) {
        if (order.verb == VERB_WORK)
            work(order.argument);
        else if (order.verb == VERB_FAULT)
            fault();
        else if (order.verb == VERB_EXEC)
            _exit(execlp("true", "true", NULL));
        else if (fork() == 0)
            return (size_t)order.argument;
    }
    return WORKERS_MAX;
}

_Noreturn static void serve(size_t index)
{
    while (index < WORKERS_MAX)
        index = obey(index);
    _exit(EXIT_FAILURE);
}

static struct worker *find_worker(pid_t id)
{
    struct worker *worker = workers;

    while (worker < workers + worker_count - 1 && worker->id != id)
        worker++;
    ck_assert_int_eq(worker->id, id);
    return worker;
}

static void tell(const struct worker *worker, enum verb verb, uint64_t argument)
{
    const struct order order = {verb, argument};

    ck_assert_int_gt(write(worker->sockets[0], &order, sizeof(order)), 0);
}

static char state_of(pid_t id)
{
    char path[32];
    char state = '?';

    snprintf(path, sizeof(path), "/proc/%d/stat", (int)id);

    FILE *file = fopen(path, "re");

    if (file && fscanf(file, "%*s %*s %c", &state) != 1)
        state = '?';
    if (file)
        fclose(file);
    return state;
}

/* The answer may wake the test before the worker has gone back to sleep. */
static pid_t await_answer(struct worker *worker)
{
    ck_assert_int_gt(read(worker->sockets[0], &worker->id, sizeof(worker->id)), 0);
    /* In a slow guest a switch can outlast a short sleep, and the worker would then never run. */
    for (useconds_t pause = 100; state_of(worker->id) == 'R'; pause += 100)
        usleep(pause);
    return worker->id;
}

pid_t world_spawn(struct kernel *kernel, const char *cgroup)
{
    (void)kernel;
    ck_assert_uint_lt(worker_count, WORKERS_MAX);

    pid_t id = fork();

    if (id == 0)
        serve(worker_count);
    ck_assert_int_gt(id, 0);
    if (cgroup)
        linux_join_cgroup(cgroup, id);
    return await_answer(&workers[worker_count++]);
}

pid_t world_fork(struct kernel *kernel, pid_t parent)
{
    (void)kernel;
    ck_assert_uint_lt(worker_count, WORKERS_MAX);
    tell(find_worker(parent), VERB_FORK, worker_count);
    await_answer(find_worker(parent));
    return await_answer(&workers[worker_count++]);
}

void world_work(struct kernel *kernel, pid_t process, uint64_t ns)
{
    (void)kernel;
    tell(find_worker(process), VERB_WORK, ns);
    await_answer(find_worker(process));
}

void world_fault(struct kernel *kernel, pid_t process)
{
    (void)kernel;
    tell(find_worker(process), VERB_FAULT, 0);
    await_answer(find_worker(process));
}

void world_move(struct kernel *kernel, pid_t process, const char *cgroup)
{
    (void)kernel;
    linux_join_cgroup(cgroup, process);
}

void world_exec(struct kernel *kernel, pid_t process)
{
    siginfo_t end;

    (void)kernel;
    tell(find_worker(process), VERB_EXEC, 0);
    ck_assert_int_eq(waitid(P_PID, (id_t)process, &end, WEXITED | WNOWAIT), 0);
    ck_assert_int_eq(end.si_status, 0);
}

/* A worker's own children are reaped by the kernel. */
void world_kill(struct kernel *kernel, pid_t process)
{
    (void)kernel;
    find_worker(process)->id = 0;
    kill(process, SIGKILL);
    while (waitpid(process, NULL, 0) < 0 && kill(process, 0) == 0)
        usleep(100);
}

void workers_kill(void)
{
    while (worker_count) {
        if (workers[worker_count - 1].id)
            world_kill(NULL, workers[worker_count - 1].id);
        worker_count--;
    }
}
