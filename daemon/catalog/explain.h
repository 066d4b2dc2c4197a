/* Shows how a selection's events would be grouped. */
#pragma once

#include "daemon/catalog/selection.h"

struct explained_group {
    const struct pmu *pmu;
    /* Indexes into the selection's events. */
    size_t *events;
    size_t event_count;
};

struct explanation {
    /* An unsupported event still has its parts here, if it has an encoding at all. */
    struct selection *selection;
    /* How the supported events would be grouped if nothing else were counted. */
    struct explained_group *groups;
    size_t group_count;
};

/* Takes the selection, also when it fails. */
struct explanation *explanation_new(struct selection *selection, const struct machine *machine,
                                    struct error *error);
void explanation_free(struct explanation *explanation);
