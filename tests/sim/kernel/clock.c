/* Time, notices, and the count, cost and failure of calls. */
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "tests/sim/kernel/state.h"

static uint64_t real_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* In real time the descriptor is a timerfd, which is readable from when a notice is due. */
static void set_real_timer(const struct kernel *sim)
{
    uint64_t due = sim->notices                 ? 1
                   : sim->alarm == KERNEL_NEVER ? 0
                                                : sim->alarm + sim->real_offset;
    const struct itimerspec timer = {
        .it_value = {(time_t)(due / NS_PER_S), (long)(due % NS_PER_S)}};

    timerfd_settime(sim->notice_descriptor, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void set_notices(struct kernel *sim, unsigned notices)
{
    bool changed = !notices != !sim->notices;
    eventfd_t ignored;

    sim->notices = notices;
    if (sim->real_time)
        set_real_timer(sim);
    else if (changed && notices)
        eventfd_write(sim->notice_descriptor, 1);
    else if (changed)
        eventfd_read(sim->notice_descriptor, &ignored);
}

void sim_post_notices(struct kernel *sim, unsigned notices)
{
    set_notices(sim, sim->notices | notices);
}

int kernel_notice_descriptor(struct kernel *kernel)
{
    return kernel->notice_descriptor;
}

unsigned kernel_take_notices(struct kernel *kernel)
{
    kernel_now(kernel);

    unsigned notices = kernel->notices;

    set_notices(kernel, 0);
    return notices;
}

bool sim_has_notices(const struct kernel *sim)
{
    return sim->notices != 0;
}

void sim_advance(struct kernel *sim, uint64_t ns)
{
    sim->now += ns;
    if (sim->alarm > sim->now)
        return;
    sim->alarm = KERNEL_NEVER;
    sim->counts.alarms++;
    sim_post_notices(sim, KERNEL_NOTICE_ALARM);
}

void sim_follow_real_time(struct kernel *sim)
{
    close(sim->notice_descriptor);
    sim->notice_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (sim->notice_descriptor < 0)
        sim_abort("cannot make a timerfd");
    sim->real_time = true;
    sim->real_offset = real_clock(CLOCK_MONOTONIC) - sim->now;
    sim->wall_offset = real_clock(CLOCK_REALTIME) - sim->now;
    sim->random.state = sim->wall_offset;
}

uint64_t kernel_now(struct kernel *kernel)
{
    if (kernel->real_time)
        sim_advance(kernel, real_clock(CLOCK_MONOTONIC) - kernel->real_offset - kernel->now);
    return kernel->now;
}

uint64_t kernel_wall_clock(struct kernel *kernel)
{
    return kernel_now(kernel) + kernel->wall_offset;
}

uint64_t kernel_random_seed(struct kernel *kernel)
{
    return random_next(&kernel->random);
}

void kernel_set_alarm(struct kernel *kernel, uint64_t deadline)
{
    kernel->alarm = deadline;
    sim_advance(kernel, 0);
    if (kernel->real_time)
        set_real_timer(kernel);
}

uint64_t sim_alarm(const struct kernel *sim)
{
    return sim->alarm;
}

void sim_set_call_cost(struct kernel *sim, uint64_t ns)
{
    sim->call_cost = ns;
}

uint64_t sim_call_cost(const struct kernel *sim)
{
    return sim->call_cost;
}

static void spend(struct kernel *sim, uint64_t ns)
{
    uint64_t end = kernel_now(sim) + ns;

    if (!sim->real_time)
        sim_advance(sim, ns);
    while (kernel_now(sim) < end)
        continue;
}

void sim_spend_call(struct kernel *sim)
{
    spend(sim, sim->call_cost);
}

/* Ordinary work retires at least one instruction in a nanosecond. */
int kernel_spin(struct kernel *kernel, int cpu, uint64_t instructions)
{
    int status = sim_begin_call(kernel);

    if (status < 0)
        return status;

    unsigned load = sim_add_load(kernel, cpu, &(struct sim_load){.shape = SIM_STEADY});

    spend(kernel, instructions);
    sim_stop_load(kernel, load);
    return 0;
}

int sim_begin_call(struct kernel *sim)
{
    uint64_t call = ++sim->counts.calls;

    return call >= sim->failing_from && call < sim->failing_until ? -sim->failure : 0;
}

void sim_fail_calls(struct kernel *sim, uint64_t nth, uint64_t count, int error)
{
    sim->failing_from = sim->counts.calls + nth;
    if (__builtin_add_overflow(sim->failing_from, count, &sim->failing_until))
        sim->failing_until = UINT64_MAX;
    sim->failure = error;
}

struct sim_counts sim_counts(const struct kernel *sim)
{
    return sim->counts;
}
