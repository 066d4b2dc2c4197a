#include "daemon/diagnose/inquiry.h"

bool diagnose(struct kernel *kernel, struct machine *machine, struct scheduler *scheduler,
              size_t skipped_cgroups, finding_visitor *visit, void *context, struct error *error)
{
    struct inquiry inquiry = {.kernel = kernel,
                              .machine = machine,
                              .skipped_cgroups = skipped_cgroups,
                              .visit = visit,
                              .context = context};

    check_access(&inquiry);
    if (inquiry.may_count)
        scheduler_survey(scheduler);
    scheduler_status(scheduler, &inquiry.status);
    check_hardware(&inquiry);
    check_sharing(&inquiry);
    check_descriptors(&inquiry);
    check_targets(&inquiry);
    buffer_free(&inquiry.text);
    return !inquiry.out_of_memory || FAIL_MEMORY(error);
}
