#include "tests/sim/service/faults.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "daemon/service/daemon.h"
#include "tests/sim/kernel/arena.h"

#define BLOCKS_MAX 8192

/* The wrappers have nowhere else to look. */
static struct {
    bool in_daemon;
    bool counting;
    struct fault fault;
    uint64_t calls;
    /* The daemon's blocks, the newest last. */
    void *blocks[BLOCKS_MAX];
    size_t block_count;
} state;

static bool must_fail(enum fault_kind kind)
{
    if (!state.in_daemon || !state.counting || kind != state.fault.kind)
        return false;
    state.calls++;
    if (!state.fault.nth || state.calls < state.fault.nth ||
        state.calls - state.fault.nth >= state.fault.count)
        return false;
    errno = ENOMEM;
    return true;
}

static void *remember(void *block)
{
    if (state.block_count == BLOCKS_MAX)
        sim_abort("the daemon holds too many blocks to keep account of");
    if (block && state.in_daemon)
        state.blocks[state.block_count++] = block;
    return block;
}

static void forget(const void *block)
{
    for (size_t i = block && state.in_daemon ? state.block_count : 0; i > 0; i--) {
        if (state.blocks[i - 1] == block) {
            state.blocks[i - 1] = state.blocks[--state.block_count];
            return;
        }
    }
}

static void *replace(const void *old, void *block)
{
    if (block)
        forget(old);
    return remember(block);
}

/* The linker chooses these names, and the macros' arguments are types and parameter lists. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
 */

#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

#define WRAP_ALLOCATOR(name, old, parameters, arguments)                                           \
    WRAP(void *, name, parameters)                                                                 \
    {                                                                                              \
        return must_fail(FAULT_ALLOCATION) ? NULL : replace(old, __real_##name arguments);         \
    }

#define WRAP_SYSTEM(type, name, failure, parameters, arguments)                                    \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        return must_fail(FAULT_SYSTEM) ? failure : __real_##name arguments;                        \
    }

#define WRAP_ENTRANCE(type, name, parameters, arguments)                                           \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        state.in_daemon = true;                                                                    \
                                                                                                   \
        type result = __real_##name arguments;                                                     \
                                                                                                   \
        state.in_daemon = false;                                                                   \
        return result;                                                                             \
    }

/* clang-format off */
WRAP_ALLOCATOR(malloc, NULL, (size_t size), (size))
WRAP_ALLOCATOR(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, old, (void *old, size_t size), (old, size))
WRAP_ALLOCATOR(reallocarray, old, (void *old, size_t count, size_t size), (old, count, size))
WRAP_ALLOCATOR(strdup, NULL, (const char *text), (text))
WRAP_ALLOCATOR(strndup, NULL, (const char *text, size_t length), (text, length))

WRAP_SYSTEM(int, socket, -1, (int domain, int type, int protocol), (domain, type, protocol))
WRAP_SYSTEM(int, bind, -1, (int fd, const void *name, socklen_t size), (fd, name, size))
WRAP_SYSTEM(int, listen, -1, (int fd, int backlog), (fd, backlog))
WRAP_SYSTEM(int, accept4, -1, (int fd, void *name, socklen_t *size, int flags),
            (fd, name, size, flags))
WRAP_SYSTEM(int, getsockopt, -1, (int fd, int level, int name, void *value, socklen_t *size),
            (fd, level, name, value, size))
WRAP_SYSTEM(ssize_t, recv, -1, (int fd, void *bytes, size_t size, int flags),
            (fd, bytes, size, flags))
WRAP_SYSTEM(ssize_t, send, -1, (int fd, const void *bytes, size_t size, int flags),
            (fd, bytes, size, flags))
WRAP_SYSTEM(int, flock, -1, (int fd, int operation), (fd, operation))
WRAP_SYSTEM(int, fstat64, -1, (int fd, void *status), (fd, status))
WRAP_SYSTEM(int, lstat64, -1, (const char *path, void *status), (path, status))
WRAP_SYSTEM(int, open64, -1, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_SYSTEM(FILE *, fopen64, NULL, (const char *path, const char *mode), (path, mode))
WRAP_SYSTEM(int, uv_poll_init, UV_ENOMEM, (uv_loop_t *uv, uv_poll_t *poll, int fd), (uv, poll, fd))

WRAP_ENTRANCE(int, uv_run, (uv_loop_t *uv, uv_run_mode mode), (uv, mode))
WRAP_ENTRANCE(bool, daemon_reload, (struct daemon *daemon, struct error *error), (daemon, error))
WRAP_ENTRANCE(struct daemon *, daemon_new,
              (uv_loop_t *uv, struct kernel *kernel, const struct daemon_options *options,
               struct error *error),
              (uv, kernel, options, error))

WRAP(void, daemon_free, (struct daemon *daemon))
/* clang-format on */
{
    state.in_daemon = true;
    __real_daemon_free(daemon);
    state.in_daemon = false;
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    int length = must_fail(FAULT_ALLOCATION) ? -1 : __real_vasprintf(text, format, arguments);

    if (length >= 0)
        remember(*text);
    return length;
}

/* Thousands of lines that say "out of memory" would bury a real finding. */
WRAP(void, log_limited, (void *limit, uint64_t now, const char *format, ...))
{
    (void)limit, (void)now, (void)format;
}

WRAP(void, free, (void *block))
{
    forget(block);
    __real_free(block);
}

void faults_begin(struct kernel *sim, struct fault fault)
{
    json_set_alloc_funcs(__wrap_malloc, __wrap_free);
    state.counting = true;
    state.fault = fault;
    state.calls = fault.kind == FAULT_KERNEL ? sim_counts(sim).calls : 0;
    if (fault.kind == FAULT_KERNEL && fault.nth)
        sim_fail_calls(sim, fault.nth, fault.count, ENOMEM);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

uint64_t faults_end(struct kernel *sim)
{
    state.counting = false;
    sim_fail_calls(sim, 1, 0, 0);
    return state.fault.kind == FAULT_KERNEL ? sim_counts(sim).calls - state.calls : state.calls;
}

size_t faults_take_leaks(void)
{
    size_t leaks = state.block_count;

    state.block_count = 0;
    return leaks;
}
