#include "daemon/counter/draft.h"

void draft_init(struct draft *draft, counter_mask share)
{
    assignment_init(&draft->assignment, share);
}

static size_t copies(const struct draft *draft, size_t end, const struct event_code *identity)
{
    size_t found = 0;

    for (size_t i = 0; i < end; i++)
        found += event_codes_equal(&draft->encodings[i]->identity, identity);
    return found;
}

static bool append(struct draft *draft, const struct encoding *encoding, counter_mask allowed)
{
    if (!assignment_add(&draft->assignment, allowed))
        return false;
    draft->encodings[draft->assignment.count - 1] = encoding;
    return true;
}

bool draft_include(struct draft *draft, const struct encoding *encoding, counter_mask allowed)
{
    return copies(draft, draft->assignment.count, &encoding->identity) ||
           append(draft, encoding, allowed);
}

void draft_include_idle_leader(struct draft *draft, const struct encoding *leader)
{
    draft->idle_leader = *leader;
    draft_include(draft, &draft->idle_leader, leader->counters);
}

bool draft_pad(struct draft *draft, const struct pmu *pmu)
{
    return append(draft, &pmu->filler, pmu->filler.counters);
}

static bool uses_alternate(const struct draft *draft, size_t index)
{
    return !(assignment_counter(&draft->assignment, index) & draft->encodings[index]->counters);
}

/* The kernel knows nothing of shares: the member may land on any of these. */
static counter_mask opened_counters(const struct draft *draft, size_t index)
{
    const struct encoding *encoding = draft->encodings[index];

    return uses_alternate(draft, index) ? encoding->alternate_counters : encoding->counters;
}

static bool seat_all(struct assignment *assignment, const struct draft *draft)
{
    for (size_t i = 0; i < draft->assignment.count; i++)
        if (!assignment_add(assignment, opened_counters(draft, i)))
            return false;
    return true;
}

bool drafts_fit_together(const struct draft *first, const struct draft *second, counter_mask room)
{
    struct assignment assignment;

    assignment_init(&assignment, room);
    return first->assignment.count + second->assignment.count <= counter_count(room) &&
           seat_all(&assignment, first) && seat_all(&assignment, second);
}

static bool is_wanted(const struct draft *draft, const struct member *member)
{
    for (size_t i = 0; i < draft->assignment.count; i++)
        if (event_codes_equal(&draft->encodings[i]->identity, &member->encoding.identity) &&
            assignment_counter(&draft->assignment, i) & member->encoding.counters)
            return true;
    return false;
}

/* Padding repeats an event, so the group needs as many copies as the draft has up to `index`. */
static bool is_opened(const struct draft *draft, size_t index, const struct group *group)
{
    const struct event_code *identity = &draft->encodings[index]->identity;
    size_t opened = 0;

    for (size_t slot = 0; slot < group->count; slot++)
        opened += event_codes_equal(&group->members[slot].encoding.identity, identity);
    return opened >= copies(draft, index + 1, identity);
}

bool draft_matches(const struct draft *draft, const struct group *group)
{
    if (!group || group->count != draft->assignment.count)
        return !group && !draft->assignment.count;
    for (size_t i = 0; i < group->count; i++)
        if (!is_wanted(draft, &group->members[i]) || !is_opened(draft, i, group))
            return false;
    return true;
}

bool draft_is_orderly(const struct draft *draft, const struct group *group)
{
    counter_mask vacant = draft->assignment.available;
    struct assignment newcomers;

    for (size_t slot = 0; slot < group->count; slot++) {
        counter_mask suitable = group->members[slot].encoding.counters & vacant;

        if (!is_wanted(draft, &group->members[slot]))
            continue;
        if (!suitable)
            return false;
        vacant &= ~highest_counter(suitable);
    }
    assignment_init(&newcomers, vacant);
    for (size_t i = 0; i < draft->assignment.count; i++)
        if (!is_opened(draft, i, group) && !assignment_add(&newcomers, opened_counters(draft, i)))
            return false;
    return true;
}

bool draft_prune(const struct draft *draft, struct group *group)
{
    for (size_t slot = group->count; slot--;) {
        if (is_wanted(draft, &group->members[slot]))
            continue;
        if (group_is_led_by(group, slot))
            return false;
        group_remove(group, slot);
    }
    return group->count > 0;
}

int draft_fill(const struct draft *draft, struct group *group)
{
    int failure = 0;

    /* The choosiest first, for drivers that hand out counters in order. */
    for (unsigned choices = 1; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < draft->assignment.count; i++) {
            if (counter_count(opened_counters(draft, i)) != choices || is_opened(draft, i, group))
                continue;

            int status = group_add(group, draft->encodings[i], uses_alternate(draft, i));

            failure = status ? status : failure;
        }
    }
    return failure;
}
