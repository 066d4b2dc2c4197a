#include "tests/e2e/support/e2e.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool can_open(uint32_t type, uint64_t config)
{
    struct perf_event_attr attr = {.size = sizeof(attr), .type = type, .config = config};
    int event = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1, 0);

    if (event >= 0)
        close(event);
    return event >= 0;
}

bool e2e_can_count(void)
{
    return can_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

bool e2e_has_pmu(void)
{
    return can_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

void e2e_add_counting_test(TCase *tests, const TTest *test)
{
    if (e2e_can_count())
        tcase_add_test(tests, test);
    else
        skip_test(test, "this user may not count on CPUs");
}

void e2e_add_root_test(TCase *tests, const TTest *test)
{
    if (geteuid() == 0)
        e2e_add_counting_test(tests, test);
    else
        skip_test(test, "it needs root");
}

uint64_t e2e_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / NS_PER_MS;
}

void e2e_sleep_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

int e2e_event_open(struct perf_event_attr attr, unsigned cpu)
{
    attr.size = sizeof(attr);
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

    int event = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

    ck_assert_int_ge(event, 0);
    return event;
}

uint64_t e2e_event_read(int event)
{
    struct {
        uint64_t value, enabled_ns, running_ns;
    } count;

    ck_assert_int_eq(read(event, &count, sizeof(count)), sizeof(count));
    ck_assert_double_ge((double)count.running_ns, 0.999 * (double)count.enabled_ns);
    return count.value;
}

uint64_t e2e_event_close(int event)
{
    uint64_t count = e2e_event_read(event);

    close(event);
    return count;
}

void e2e_run_on_cpu(unsigned cpu)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    ck_assert_int_eq(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
}

void e2e_fault_pages(uint64_t pages)
{
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (; pages; pages--) {
        *page = 1;
        madvise((void *)page, 1, MADV_DONTNEED);
    }
    munmap((void *)page, 1);
}

void e2e_write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");

    ck_assert_msg(file, "%s: %s", path, strerror(errno));
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_msg(fclose(file) == 0, "%s: %s", path, strerror(errno));
}

char *e2e_read_file(const char *path)
{
    FILE *file = fopen(path, "re");
    struct buffer text = {0};
    char chunk[4096];
    size_t length;

    ck_assert_msg(file, "%s: %s", path, strerror(errno));
    do {
        length = fread(chunk, 1, sizeof(chunk), file);
        buffer_append(&text, chunk, length);
    } while (length == sizeof(chunk));
    fclose(file);
    ck_assert(!text.failed);
    return text.data;
}

void e2e_become(uid_t uid, gid_t gid)
{
    /* Changing users leaves a process undumpable, and so root's in the daemon's eyes. */
    if (setgroups(0, NULL) || setgid(gid) || setuid(uid) || prctl(PR_SET_DUMPABLE, 1))
        ck_abort_msg("cannot become user %u: %s", (unsigned)uid, strerror(errno));
}

void e2e_assert_holds(const char *text, const char *words)
{
    ck_assert_msg(text && strstr(text, words), "\"%s\" is not in: %.1500s", words,
                  text ? text : "(null)");
}
