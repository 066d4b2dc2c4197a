/* What can be counted here, and for what cannot, the cause and the fix. */
#pragma once

#include "daemon/session/session.h"

enum finding_severity { FINDING_OK, FINDING_WARNING, FINDING_ERROR };

struct finding {
    /* A stable word for programs, such as "no_pmu". */
    const char *id;
    enum finding_severity severity;
    const char *summary;
    /* NULL where all is well. */
    const char *cause;
    const char *remedy;
};

/* The finding lasts only for the call. Returns false when out of memory. */
typedef bool finding_visitor(void *context, const struct finding *finding);

bool diagnose(struct kernel *kernel, struct machine *machine, struct scheduler *scheduler,
              struct sessions_status sessions, finding_visitor *visit, void *context,
              struct error *error);
