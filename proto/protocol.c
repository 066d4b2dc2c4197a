#include "proto/protocol.h"

#include <string.h>
#include <sys/socket.h>

static const struct {
    enum proto_code code;
    const char *reason;
} errors[] = {
    [ERROR_FAULT] = {PROTO_INTERNAL_ERROR, NULL},
    [ERROR_INVALID] = {PROTO_INVALID_PARAMS, NULL},
    [ERROR_UNKNOWN_EVENT] = {PROTO_UNKNOWN_EVENT, "unknown_event"},
    [ERROR_UNSUPPORTED] = {PROTO_UNSUPPORTED, "unsupported"},
    [ERROR_UNKNOWN_SESSION] = {PROTO_UNKNOWN_SESSION, "unknown_session"},
    [ERROR_NO_SUCH_TARGET] = {PROTO_NO_SUCH_TARGET, "no_such_target"},
    [ERROR_PERMISSION_DENIED] = {PROTO_PERMISSION_DENIED, "permission_denied"},
    [ERROR_LIMIT] = {PROTO_LIMIT, "limit"},
    [ERROR_BUSY] = {PROTO_BUSY, "busy"},
    [ERROR_NOT_READY] = {PROTO_BUSY, "busy"},
};

const char *proto_socket_path(const char *given)
{
    if (given)
        return given;

    const char *chosen = secure_getenv(PROTO_SOCKET_VARIABLE);

    return chosen && *chosen ? chosen : PROTO_SOCKET_DEFAULT;
}

bool proto_socket_address(struct sockaddr_un *address, const char *path, struct error *error)
{
    size_t length = strlen(path);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length == 0)
        return FAIL(error, ERROR_INVALID, "the socket's path is empty; give one such as %s",
                    PROTO_SOCKET_DEFAULT);
    if (length >= sizeof(address->sun_path))
        return FAIL(error, ERROR_INVALID,
                    "the socket's path is too long: it has %zu bytes and Linux allows %zu; choose "
                    "a shorter one than %s",
                    length, sizeof(address->sun_path) - 1, path);
    memcpy(address->sun_path, path, length + 1);
    return true;
}

enum proto_code proto_error_code(enum error_kind kind)
{
    return errors[kind].code;
}

const char *proto_error_reason(enum proto_code code)
{
    for (size_t i = 0; i < ARRAY_LENGTH(errors); i++)
        if (errors[i].code == code)
            return errors[i].reason;
    return NULL;
}

const char *proto_next_name(const char **list, size_t *length)
{
    const char *name = *list + strspn(*list, ", \t\r\n");
    const char *end = name;
    bool in_group = false;
    bool in_terms = false;
    bool in_quotes = false;

    for (; *end && (in_group || in_terms || *end != ','); end++) {
        /* A slash before the PMU's name opens no terms. */
        bool is_first = end == name || (!in_terms && strchr("{, ", end[-1]));

        if (*end == '\'' && in_terms)
            in_quotes = !in_quotes;
        else if (*end == '/' && !in_quotes && !is_first)
            in_terms = !in_terms;
        else if (*end == '{' || *end == '}')
            in_group = *end == '{';
    }
    *list = end;
    while (end > name && strchr(" \t\r\n", end[-1]))
        end--;
    *length = (size_t)(end - name);
    return *length ? name : NULL;
}
