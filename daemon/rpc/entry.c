#include "daemon/rpc/entry.h"

#include "daemon/rpc/view.h"

static const char **copy_names(const char *const *names, size_t count)
{
    size_t size = count * sizeof(*names) + 1;

    for (size_t i = 0; i < count; i++)
        size += strlen(names[i]) + 1;

    const char **copy = malloc(size);

    if (!copy)
        return NULL;

    char *text = (char *)(copy + count);

    for (size_t i = 0; i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    return copy;
}

struct entry *entry_new(struct server *server, struct connection *owner, const char *const *events,
                        size_t event_count, struct error *error)
{
    struct entry *entry = malloc(sizeof(*entry));
    const char **copy = copy_names(events, event_count);

    if (!entry || !copy) {
        free(entry);
        free(copy);
        error_set(error, ERROR_FAULT, "out of memory");
        return NULL;
    }
    *entry = (struct entry){
        .server = server, .owner = owner, .events = copy, .event_count = event_count};
    return entry;
}

void entry_list(struct entry *entry)
{
    entry->listed = true;
    entry->server->entry_count++;
    TAILQ_INSERT_TAIL(&entry->server->entries, entry, link);
}

void entry_close(struct entry *entry)
{
    for (struct view *view = LIST_FIRST(&entry->views), *next; view; view = next) {
        next = LIST_NEXT(view, entry_link);
        view_lose_session(view);
    }
    if (entry->listed) {
        entry->server->entry_count--;
        TAILQ_REMOVE(&entry->server->entries, entry, link);
    }
    session_close(entry->session);
    free(entry->events);
    free(entry);
}

bool entry_is_visible(const struct entry *entry, const struct user *user)
{
    return !entry->owner || user->administrator || entry->owner->user == user;
}

static struct entry *lookup(struct server *server, const char *id)
{
    struct entry *entry;

    TAILQ_FOREACH (entry, &server->entries, link)
        if (strcmp(session_id(entry->session), id) == 0)
            break;
    return entry;
}

struct entry *entry_find(const struct user *user, const char *id, struct error *error)
{
    struct entry *entry = lookup(user->server, id);

    if (entry && entry_is_visible(entry, user))
        return entry;
    error_set(
        error, ERROR_UNKNOWN_SESSION,
        "there is no session \"%.100s\"; `pmuctl status` and session.list show those that exist. "
        "A client's own session ends with its connection and with the daemon, so open it again",
        id);
    return NULL;
}

static struct entry *lookup_standing(struct server *server, const char *id)
{
    struct entry *entry = lookup(server, id);

    return entry && !entry->owner ? entry : NULL;
}

static void take_over(struct entry *entry, struct entry *older)
{
    for (struct view *view; (view = LIST_FIRST(&older->views));)
        view_move(view, entry);
    entry_close(older);
}

bool server_add_standing(struct server *server, struct session *session, const char *const *events,
                         size_t event_count, struct error *error)
{
    struct entry *older = lookup_standing(server, session_id(session));
    struct entry *entry = entry_new(server, NULL, events, event_count, error);

    if (!entry)
        return false;
    if (older && !session_succeed(session, older->session, error)) {
        entry_close(entry);
        return false;
    }
    entry->session = session;
    entry_list(entry);
    if (older)
        take_over(entry, older);
    return true;
}

const struct session *server_find_standing(struct server *server, const char *id)
{
    struct entry *entry = lookup_standing(server, id);

    return entry ? entry->session : NULL;
}

void server_remove_standing(struct server *server, const char *id)
{
    struct entry *entry = lookup_standing(server, id);

    if (entry)
        entry_close(entry);
}
