#include "daemon/service/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/protocol.h"

#define FOLDER_MODE 0755
#define SOCKET_MODE 0660
#define ELSEWHERE "choose another path with --socket or " PROTO_SOCKET_VARIABLE

struct listener {
    int socket;
    struct sockaddr_un address;
    bool bound;
    struct stat file;
};

static bool fail_at(struct error *error, const char *action, const char *path)
{
    return FAIL(error, ERROR_FAULT, "cannot %s %s: %s; run as a user who may, or " ELSEWHERE,
                action, path, strerror(errno));
}

static bool fail_in_use(struct error *error, const char *path)
{
    return FAIL(error, ERROR_BUSY,
                "%s is in use: another daemon is already running there; stop it, or " ELSEWHERE,
                path);
}

static bool is_at(const char *path, const struct stat *file)
{
    struct stat found;

    return lstat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

bool listener_find_group(const struct config *config, gid_t *group, struct error *error)
{
    const char *name = config->socket_group;
    const struct group *found = name ? getgrnam(name) : NULL;

    if (name && !found && !name[strspn(name, "0123456789")])
        return FAIL(error, ERROR_INVALID, "%s:%u: give the group's name, not its number %s",
                    config->path, config->socket_group_line, name);
    if (name && !found)
        return FAIL(error, ERROR_INVALID,
                    "%s:%u: there is no group \"%s\"; create it with \"groupadd --system %s\", or "
                    "name another",
                    config->path, config->socket_group_line, name, name);
    *group = found ? found->gr_gid : getegid();
    return true;
}

static bool make_folders(struct sockaddr_un address, struct error *error)
{
    char *path = address.sun_path;

    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, FOLDER_MODE) < 0 && errno != EEXIST)
            return fail_at(error, "make the socket's folder", path);
    }
    return true;
}

/* Returns 0 if someone listens there, and otherwise an errno. */
static int try_connect(const struct sockaddr_un *address)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (probe < 0)
        return errno;

    int result = connect(probe, (const struct sockaddr *)address, sizeof(*address)) ? errno : 0;

    close(probe);
    return result == EAGAIN ? 0 : result;
}

static bool remove_stale(const struct sockaddr_un *address, struct error *error)
{
    const char *path = address->sun_path;
    struct stat file;

    if (lstat(path, &file) < 0)
        return errno == ENOENT || fail_at(error, "inspect", path);
    if (!S_ISSOCK(file.st_mode))
        return FAIL(error, ERROR_INVALID,
                    "%s exists and is not a socket; move it away, or " ELSEWHERE, path);
    errno = try_connect(address);
    if (errno == 0)
        return fail_in_use(error, path);
    /* A daemon that is just stopping removes its own. */
    if (errno != ECONNREFUSED && errno != ENOENT)
        return fail_at(error, "tell whether a daemon listens on", path);
    return unlink(path) == 0 || errno == ENOENT || fail_at(error, "remove the stale socket", path);
}

/* Nobody can connect before listen(), and by then the mode and the group are right. */
static bool bind_and_listen(struct listener *listener, gid_t group, struct error *error)
{
    const char *path = listener->address.sun_path;

    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    umask(0777 & ~SOCKET_MODE);
    if (listener->socket < 0 ||
        bind(listener->socket, (struct sockaddr *)&listener->address, sizeof(listener->address)))
        return fail_at(error, "create the socket", path);
    listener->bound = lstat(path, &listener->file) == 0;
    if (!listener->bound)
        return fail_at(error, "inspect", path);
    if (listener->file.st_gid != group && lchown(path, (uid_t)-1, group) < 0)
        return FAIL(error, ERROR_FAULT,
                    "cannot give %s to group %u: %s; run as root or as a member of that group, or "
                    "change socket_group",
                    path, (unsigned)group, strerror(errno));
    return listen(listener->socket, SOMAXCONN) == 0 || fail_at(error, "listen on", path);
}

/* Its holder removes the lock's file, so whoever gets the lock on a removed file has lost too. */
static bool take_lock(int lock, const char *lock_path, const char *path, struct error *error)
{
    struct stat file;

    if (flock(lock, LOCK_EX | LOCK_NB) < 0 || fstat(lock, &file) < 0)
        return errno == EWOULDBLOCK ? fail_in_use(error, path) : fail_at(error, "lock", lock_path);
    if (!S_ISREG(file.st_mode) || file.st_size)
        return FAIL(error, ERROR_INVALID,
                    "%s exists and is not a lock of pmud's; move it away, or " ELSEWHERE,
                    lock_path);
    errno = ENOENT;
    return is_at(lock_path, &file) ||
           (errno == ENOENT ? fail_in_use(error, path) : fail_at(error, "inspect", lock_path));
}

/* Without a lock, two daemons that start at once could each take the other's socket for stale. */
static bool claim(struct listener *listener, gid_t group, struct error *error)
{
    const char *path = listener->address.sun_path;
    char lock_path[sizeof(listener->address.sun_path) + sizeof(".lock")];

    snprintf(lock_path, sizeof(lock_path), "%s.lock", path);

    int lock = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

    if (lock < 0)
        return fail_at(error, "create the socket", path);

    bool held = take_lock(lock, lock_path, path, error);
    bool claimed =
        held && remove_stale(&listener->address, error) && bind_and_listen(listener, group, error);

    if (held)
        unlink(lock_path);
    close(lock);
    return claimed;
}

struct listener *listener_new(const char *path, const struct config *config, struct error *error)
{
    struct listener *listener = malloc(sizeof(*listener));
    gid_t group;

    if (!listener)
        return error_no_memory(error);
    *listener = (struct listener){.socket = -1};

    mode_t mask = umask(0);
    bool listening = proto_socket_address(&listener->address, path, error) &&
                     listener_find_group(config, &group, error) &&
                     make_folders(listener->address, error) && claim(listener, group, error);

    umask(mask);
    if (listening)
        return listener;
    listener_free(listener);
    return NULL;
}

int listener_socket(const struct listener *listener)
{
    return listener->socket;
}

/* The file goes first: while the socket is live, no other daemon replaces it. */
void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    if (listener->bound && is_at(listener->address.sun_path, &listener->file))
        unlink(listener->address.sun_path);
    if (listener->socket >= 0)
        close(listener->socket);
    free(listener);
}
