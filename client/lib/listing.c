#include "client/lib/listing.h"

struct pmud_listing {
    json_t *result;
    const json_t *sessions;
};

static bool is_well_formed(const json_t *sessions)
{
    for (size_t i = 0; i < json_array_size(sessions); i++) {
        if (!message_string(json_array_get(sessions, i), "session"))
            return false;
    }
    return json_is_array(sessions);
}

struct pmud_listing *listing_parse(struct message result, struct pmud_error *error)
{
    json_t *sessions = json_object_get(result.json, "sessions");

    if (!is_well_formed(sessions)) {
        (void)FAILURE_PROTOCOL(error, "a malformed list of sessions");
        return NULL;
    }

    struct pmud_listing *listing = failure_if_null(malloc(sizeof(*listing)), error);

    if (listing)
        *listing = (struct pmud_listing){json_incref(result.json), sessions};
    return listing;
}

void pmud_listing_free(struct pmud_listing *listing)
{
    if (listing)
        json_decref(listing->result);
    free(listing);
}

size_t pmud_listing_count(const struct pmud_listing *listing)
{
    return json_array_size(listing->sessions);
}

const char *pmud_listing_session(const struct pmud_listing *listing, size_t index)
{
    return message_string(json_array_get(listing->sessions, index), "session");
}

bool pmud_listing_standing(const struct pmud_listing *listing, size_t index)
{
    const json_t *owner = json_object_get(json_array_get(listing->sessions, index), "owner");

    return json_is_null(owner);
}

enum pmud_target pmud_listing_target(const struct pmud_listing *listing, size_t index)
{
    const json_t *target = json_object_get(json_array_get(listing->sessions, index), "target");

    if (json_object_get(target, "cgroup"))
        return PMUD_TARGET_CGROUPS;
    if (json_object_get(target, "pid") || json_object_get(target, "tid"))
        return PMUD_TARGET_PROCESS;
    return PMUD_TARGET_CPUS;
}

const char *pmud_listing_reload_error(const struct pmud_listing *listing)
{
    return message_string(listing->result, "reload_error");
}
