#include "tests/e2e/support/e2e.h"

#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void e2e_daemon_init(struct e2e_daemon *daemon, const char *config)
{
    *daemon = (struct e2e_daemon){.folder = "/tmp/pmud-test-XXXXXX"};
    ck_assert_ptr_nonnull(mkdtemp(daemon->folder));
    ck_assert_int_eq(chmod(daemon->folder, 0755), 0);
    snprintf(daemon->socket, sizeof(daemon->socket), "%s/pmud.sock", daemon->folder);
    snprintf(daemon->config, sizeof(daemon->config), "%s/pmud.conf", daemon->folder);
    e2e_write_file(daemon->config, config ? config : "");
}

/* Also asserts that the daemon still runs. */
static bool has_logged(struct e2e_daemon *daemon, size_t offset, const char *words)
{
    bool exited = e2e_has_exited(&daemon->process);
    const char *log = e2e_peek(&daemon->process)->err;

    ck_assert_msg(!exited, "pmud has exited: %.3000s", log);
    return strstr(log + offset, words);
}

void e2e_daemon_launch(struct e2e_daemon *daemon, e2e_prepare *prepare, void *context)
{
    e2e_process_free(&daemon->process);
    e2e_spawn(&daemon->process,
              E2E_ARGV("pmud", "--socket", daemon->socket, "--config", daemon->config), prepare,
              context);
    E2E_AWAIT(has_logged(daemon, 0, "listening on"));
}

void e2e_daemon_start(struct e2e_daemon *daemon, const char *config)
{
    e2e_daemon_init(daemon, config);
    e2e_daemon_launch(daemon, NULL, NULL);
}

static void send_signal(const struct e2e_daemon *daemon, int number)
{
    ck_assert_int_gt(daemon->process.pid, 0);
    ck_assert_int_eq(kill(daemon->process.pid, number), 0);
}

bool e2e_daemon_reload(struct e2e_daemon *daemon, const char *config)
{
    size_t offset = strlen(e2e_peek(&daemon->process)->err);

    e2e_write_file(daemon->config, config);
    send_signal(daemon, SIGHUP);
    E2E_AWAIT(has_logged(daemon, offset, "reloaded"));
    return !has_logged(daemon, offset, "not reloaded");
}

void e2e_daemon_kill(struct e2e_daemon *daemon)
{
    send_signal(daemon, SIGKILL);
    e2e_wait(&daemon->process);
}

void e2e_daemon_terminate(struct e2e_daemon *daemon)
{
    struct e2e_process *process = &daemon->process;

    send_signal(daemon, SIGTERM);
    e2e_wait(process);
    ck_assert_msg(process->status == 0 && !strstr(process->err, "runtime error:") &&
                      !strstr(process->err, "Sanitizer"),
                  "pmud ended with status %d: %.3000s", process->status, process->err);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void e2e_daemon_stop(struct e2e_daemon *daemon)
{
    if (daemon->process.pid)
        e2e_daemon_terminate(daemon);
    e2e_process_free(&daemon->process);
    ck_assert_int_eq(nftw(daemon->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT), 0);
}

size_t e2e_daemon_descriptors(const struct e2e_daemon *daemon, const char *kind)
{
    char path[32];
    size_t count = 0;

    snprintf(path, sizeof(path), "/proc/%d/fd", (int)daemon->process.pid);

    DIR *folder = opendir(path);

    ck_assert_msg(folder, "cannot list %s", path);
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char link[256] = "";

        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) > 0)
            count += strstr(link, kind) != NULL;
    }
    closedir(folder);
    return count;
}

size_t e2e_daemon_perf_descriptors(const struct e2e_daemon *daemon)
{
    return e2e_daemon_descriptors(daemon, "[perf_event]");
}

uint64_t e2e_daemon_status(const struct e2e_daemon *daemon, const char *field)
{
    char path[32];
    char label[64];

    snprintf(path, sizeof(path), "/proc/%d/status", (int)daemon->process.pid);
    snprintf(label, sizeof(label), "\n%s:", field);

    CLEANUP(free_pointer) char *status = e2e_read_file(path);

    e2e_assert_holds(status, label);
    return strtoull(strstr(status, label) + strlen(label), NULL, 10);
}
