#include <sys/random.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "daemon/kernel/state.h"

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t kernel_now(struct kernel *kernel)
{
    (void)kernel;
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t kernel_wall_clock(struct kernel *kernel)
{
    (void)kernel;
    return read_clock(CLOCK_REALTIME);
}

uint64_t kernel_random_seed(struct kernel *kernel)
{
    uint64_t seed;

    if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) == sizeof(seed))
        return seed;
    /* A small board can lack entropy for minutes after booting, and seeds keep no secret. */
    return random_mix(kernel_wall_clock(kernel)) ^ (uint64_t)getpid();
}

void kernel_set_alarm(struct kernel *kernel, uint64_t deadline)
{
    struct itimerspec setting = {0};

    if (deadline != KERNEL_NEVER) {
        setting.it_value.tv_sec = (time_t)(deadline / NS_PER_S);
        /* A time of 0 would clear the alarm. */
        setting.it_value.tv_nsec = deadline ? (long)(deadline % NS_PER_S) : 1;
    }
    timerfd_settime(kernel->notices.alarm, TFD_TIMER_ABSTIME, &setting, NULL);
}
