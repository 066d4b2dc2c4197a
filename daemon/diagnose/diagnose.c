#include "daemon/diagnose/diagnosis.h"

bool diagnose(struct kernel *kernel, struct machine *machine, struct scheduler *scheduler,
              struct sessions_status sessions, finding_visitor *visit, void *context,
              struct error *error)
{
    struct diagnosis diagnosis = {.kernel = kernel,
                                  .machine = machine,
                                  .sessions = sessions,
                                  .visit = visit,
                                  .context = context};

    check_access(&diagnosis);
    if (diagnosis.may_count)
        scheduler_survey(scheduler);
    scheduler_status(scheduler, &diagnosis.status);
    check_hardware(&diagnosis);
    check_sharing(&diagnosis);
    check_descriptors(&diagnosis);
    check_targets(&diagnosis);
    buffer_free(&diagnosis.text);
    if (diagnosis.out_of_memory)
        return FAIL_MEMORY(error);
    return true;
}
