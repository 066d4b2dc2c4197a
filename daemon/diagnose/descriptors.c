/* Whether the descriptor limit leaves room to count. */
#include "daemon/diagnose/diagnosis.h"

/* What one more ordinary session, such as `basic` and `cache`, needs on each CPU. */
#define SESSION_EVENTS 16

static const struct finding enough = {.id = "descriptors", .severity = FINDING_OK};

static const struct finding scarce = {
    .id = "descriptor_limit",
    .severity = FINDING_WARNING,
    .cause = "each event takes a descriptor on each CPU, and again for each cgroup or thread; "
             "sessions that do not fit are refused, and cgroups are skipped",
    .remedy = "raise the hard limit (LimitNOFILE= in the unit, or ulimit -Hn) and restart the "
              "daemon, or count fewer events, CPUs or cgroups",
};

void check_descriptors(struct diagnosis *diagnosis)
{
    size_t used = diagnosis->status.descriptors;
    size_t budget = diagnosis->status.descriptor_budget;
    size_t left = used < budget ? budget - used : 0;
    size_t cpus = cpuset_count(machine_online(diagnosis->machine));
    bool short_of_room = left < cpus * SESSION_EVENTS || left < budget / 10;
    const char *lead = "Counting holds";

    if (diagnosis->sessions.skipped_cgroups)
        lead = "Cgroups are being skipped: counting holds";
    else if (short_of_room)
        lead = "Little room is left: counting holds";
    diagnosis_report(diagnosis,
                     short_of_room || diagnosis->sessions.skipped_cgroups ? scarce : enough,
                     "%s %zu of the %zu descriptors that it may use (the limit is %zu)", lead, used,
                     budget, kernel_descriptor_limit(diagnosis->kernel));
}
