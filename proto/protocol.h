/* The names, codes and limits that the daemon and its clients agree on. */
#pragma once

#include <sys/un.h>

#include "base/error.h"

#define PROTO_VERSION 1

#define PROTO_SOCKET_DEFAULT "/run/pmud/pmud.sock"
#define PROTO_SOCKET_VARIABLE "PMUD_SOCKET"

/* `given` unless it is NULL, else the environment's choice unless it is empty, else the default. */
const char *proto_socket_path(const char *given);
/* Fails with ERROR_INVALID for a path that is empty or too long. */
bool proto_socket_address(struct sockaddr_un *address, const char *path, struct error *error);

/*
 * The next name of a list with commas between, or NULL at its end. The name has no NUL. Commas
 * inside pmu/.../ and inside a group's braces do not split it. Advances `list`.
 */
const char *proto_next_name(const char **list, size_t *length);

#define PROTO_DAEMON_INFO "daemon.info"
#define PROTO_DAEMON_DIAGNOSE "daemon.diagnose"
#define PROTO_EVENTS_LIST "events.list"
#define PROTO_EVENTS_EXPLAIN "events.explain"
#define PROTO_SESSION_OPEN "session.open"
#define PROTO_SESSION_READ "session.read"
#define PROTO_SESSION_SUBSCRIBE "session.subscribe"
#define PROTO_SESSION_UNSUBSCRIBE "session.unsubscribe"
#define PROTO_SESSION_CLOSE "session.close"
#define PROTO_SESSION_LIST "session.list"
#define PROTO_PMU_RESERVE "pmu.reserve"
#define PROTO_PMU_RELEASE "pmu.release"
#define PROTO_RPC_DISCOVER "rpc.discover"

/* The daemon's notifications. The second tells a subscriber that its session was taken away. */
#define PROTO_SESSION_SAMPLE "session.sample"
#define PROTO_SESSION_CLOSED "session.closed"

enum proto_code {
    PROTO_PARSE_ERROR = -32700,
    PROTO_INVALID_REQUEST = -32600,
    PROTO_METHOD_NOT_FOUND = -32601,
    PROTO_INVALID_PARAMS = -32602,
    PROTO_INTERNAL_ERROR = -32603,
    PROTO_UNKNOWN_EVENT = -32001,
    PROTO_UNSUPPORTED = -32002,
    PROTO_UNKNOWN_SESSION = -32003,
    PROTO_NO_SUCH_TARGET = -32004,
    PROTO_PERMISSION_DENIED = -32005,
    PROTO_LIMIT = -32006,
    PROTO_BUSY = -32007,
};

enum proto_code proto_error_code(enum error_kind kind);
/* An error's `data.reason`, or NULL for the codes of JSON-RPC itself. */
const char *proto_error_reason(enum proto_code code);

/* Limits on what a client sends. The line's ending does not count, and replies may be longer. */
#define PROTO_MESSAGE_MAX 262144
#define PROTO_NESTING_MAX 32
#define PROTO_BATCH_MAX 1024
/* JSON values in one request. */
#define PROTO_VALUES_MAX 4096
/* Bytes in the name of an event, and in a cgroup's path or glob; and paths in one session. */
#define PROTO_NAME_MAX 255
#define PROTO_PATH_MAX 4095
#define PROTO_CGROUPS_MAX 1024
/* Bytes in a group of events in braces. */
#define PROTO_GROUP_MAX 4095
/* Processes or threads that one session names. Linux passes at most 253 pidfds at once. */
#define PROTO_TASKS_MAX 1024
#define PROTO_PIDFDS_MAX 253
/* Bytes in a CPU list: enough to name every CPU that Linux can have, one by one. */
#define PROTO_CPU_LIST_MAX 40960
#define PROTO_INTERVAL_MS_MIN 1
/* A day. */
#define PROTO_INTERVAL_MS_MAX 86400000
