#include "daemon/source/cpu_list.h"

#include "base/array.h"

bool cpu_list_wants(const struct cpu_list *list, int cpu)
{
    if (list->wanted)
        return cpuset_has(list->wanted, cpu);
    return !cpuset_has(machine_isolated(list->machine), cpu);
}

static bool add_cpu(struct cpu_list *list, int cpu)
{
    /* A reload may have brought its row. */
    struct row *row = rows_find(list->table, (uint64_t)cpu);

    if (!row)
        row = rows_add(list->table, ROW_CPU, (uint64_t)cpu, NULL);
    if (!row || !ARRAY_RESERVE(list->rows, list->count))
        return false;
    if (list->counting) {
        rows_add_gap(list->table, row, GAP_HOTPLUG);
        rows_add_gap_to_keys(list->table, GAP_HOTPLUG);
    }
    list->rows[list->count++] = row;
    cpuset_add(&list->members, cpu);
    return true;
}

bool cpu_list_update(struct cpu_list *list, struct error *error)
{
    if (!list->stale)
        return true;
    list->stale = false;
    CPUSET_FOREACH (cpu, machine_online(list->machine)) {
        if (cpu_list_wants(list, cpu)) {
            if (!cpuset_has(&list->members, cpu) && !add_cpu(list, cpu))
                return FAIL_MEMORY(error);
        } else if (!list->wanted) {
            cpuset_add(&list->isolated, cpu);
            list->avoids_isolated = true;
        }
    }
    if (!list->first_count && !list->counting)
        list->first_count = list->count;
    return true;
}

void cpu_list_add_gap(const struct cpu_list *list, enum gap_cause cause)
{
    for (size_t i = 0; i < list->count; i++)
        rows_add_gap(list->table, list->rows[i], cause);
}

void cpu_list_note_returns(const struct cpu_list *list)
{
    if (!list->count)
        return;

    struct cpuset returned = machine_online_now(list->machine);
    struct cpuset counted = *machine_online(list->machine);

    cpuset_intersect(&counted, &list->members);
    cpuset_subtract(&returned, &counted);
    CPUSET_FOREACH (cpu, &returned) {
        if (!cpu_list_wants(list, cpu))
            continue;
        if (cpuset_has(&list->members, cpu))
            rows_add_gap(list->table, rows_find(list->table, (uint64_t)cpu), GAP_HOTPLUG);
        else
            cpu_list_add_gap(list, GAP_HOTPLUG);
        rows_add_gap_to_keys(list->table, GAP_HOTPLUG);
    }
}
