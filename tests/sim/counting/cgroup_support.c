#include "tests/sim/counting/cgroup_support.h"

#include <sys/socket.h>

/* The linker sends the daemon's calls of getsockopt() to the second. */
int real_getsockopt(int socket, int level, int name, void *value,
                    socklen_t *length) __asm__("__real_getsockopt");
int fake_getsockopt(int socket, int level, int name, void *value,
                    socklen_t *length) __asm__("__wrap_getsockopt");

/* Whom the daemon takes the next client for. 0 for the real user. */
static uid_t next_uid;

int fake_getsockopt(int socket, int level, int name, void *value, socklen_t *length)
{
    int status = real_getsockopt(socket, level, name, value, length);

    if (status == 0 && level == SOL_SOCKET && name == SO_PEERCRED && next_uid)
        ((struct ucred *)value)->uid = next_uid;
    return status;
}

void fixture_become(struct fixture *fixture, uid_t uid)
{
    next_uid = uid;
    fixture->client = harness_connect(fixture->harness);
    harness_settle(fixture->harness);
    next_uid = 0;
}

void assert_list(const json_t *object, const char *field, const char *expected)
{
    CLEANUP(free_pointer) char *text = json_dumps(json_object_get(object, field), JSON_COMPACT);

    ck_assert_pstr_eq(text, expected);
}

void assert_statuses(const json_t *reading, const char *counter, const char *expected)
{
    assert_list(json_object_get(json_object_get(reading, "counters"), counter), "statuses",
                expected);
}

void run_unseen_job(const struct fixture *fixture, const char *path, uid_t owner)
{
    sim_create_cgroup(fixture->sim, path, owner);
    sim_add_load(fixture->sim, 0, &(struct sim_load){.cgroup = path});
    sim_advance(fixture->sim, 2 * NS_PER_MS);
    sim_remove_cgroup(fixture->sim, path);
}
