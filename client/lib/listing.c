#include "client/lib/listing.h"

struct pmud_listing {
    struct document *document;
    size_t count;
    const struct node *sessions[];
};

static bool parse_sessions(struct pmud_listing *listing, const struct node *array)
{
    if (!node_is(array, NODE_ARRAY))
        return false;
    for (const struct node *item = array + 1; item < node_next(array); item = node_next(item)) {
        if (!node_string(node_member(item, "session")))
            return false;
        listing->sessions[listing->count++] = item;
    }
    return true;
}

struct pmud_listing *listing_parse(struct document *document, const struct node *result,
                                   struct pmud_error *error)
{
    const struct node *array = node_member(result, "sessions");
    struct pmud_listing *listing =
        calloc(1, sizeof(*listing) + node_count(array) * sizeof(listing->sessions[0]));

    if (!failure_if_null(listing, error))
        return NULL;
    if (!parse_sessions(listing, array)) {
        free(listing);
        (void)FAILURE_PROTOCOL(error, "a malformed list of sessions");
        return NULL;
    }
    listing->document = document_keep(document);
    return listing;
}

void pmud_listing_free(struct pmud_listing *listing)
{
    if (listing)
        document_release(listing->document);
    free(listing);
}

size_t pmud_listing_count(const struct pmud_listing *listing)
{
    return listing->count;
}

const char *pmud_listing_session(const struct pmud_listing *listing, size_t index)
{
    return node_string(node_member(listing->sessions[index], "session"));
}

bool pmud_listing_standing(const struct pmud_listing *listing, size_t index)
{
    return node_is(node_member(listing->sessions[index], "owner"), NODE_NULL);
}

enum pmud_target pmud_listing_target(const struct pmud_listing *listing, size_t index)
{
    const struct node *target = node_member(listing->sessions[index], "target");

    if (node_member(target, "cgroup"))
        return PMUD_TARGET_CGROUPS;
    return node_member(target, "pid") ? PMUD_TARGET_PROCESS : PMUD_TARGET_CPUS;
}
