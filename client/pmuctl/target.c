#include "client/pmuctl/target.h"

bool target_has_cgroups(const struct options *options)
{
    return options->cgroups.count || options->each_cgroup;
}

bool target_is_named(const struct options *options)
{
    return options->all_cpus || options->cpus || options->id_count || target_has_cgroups(options);
}

bool target_check(struct options *options)
{
    char letter = options->ids_are_threads ? 't' : 'p';

    if (options->cgroups.count && options->each_cgroup)
        return COMPLAIN("-G and --for-each-cgroup exclude each other; choose one");
    if (!options->id_count)
        return true;
    if (options->by == PMUD_BY_PROCESS)
        return COMPLAIN(
            "--by process breaks CPUs or cgroups down; give -a, -C or -G in place of -%c", letter);
    if (target_has_cgroups(options))
        return COMPLAIN("-%c counts its tasks wherever they run; leave out the cgroups", letter);
    if (options->all_cpus || options->cpus)
        complain("-%c counts its tasks wherever they run, so -a and -C have no effect", letter);
    options->all_cpus = false;
    options->cpus = NULL;
    return true;
}

static void describe_tasks(const struct options *options, struct buffer *out)
{
    if (options->ids_are_threads)
        buffer_append_text(out, options->id_count > 1 ? "threads" : "thread");
    else
        buffer_append_text(out, options->id_count > 1 ? "processes" : "process");
    for (size_t i = 0; i < options->id_count; i++)
        buffer_printf(out, "%s %d", i ? "," : "", options->ids[i]);
}

void target_describe(const struct options *options, struct buffer *out)
{
    if (target_has_cgroups(options)) {
        CLEANUP(free_pointer) char *paths = strings_join(&options->cgroups, ", ");

        buffer_printf(out, "cgroup %s", options->each_cgroup ? options->each_cgroup : paths);
        if (options->cpus)
            buffer_printf(out, " on CPUs %s", options->cpus);
    } else if (options->cpus) {
        buffer_printf(out, "CPUs %s", options->cpus);
    } else if (options->id_count) {
        describe_tasks(options, out);
    } else {
        buffer_append_text(out, "all CPUs");
    }
}

void target_set(const struct options *options, struct pmud_spec *spec)
{
    pmud_spec_set_cpus(spec, options->cpus);
    pmud_spec_set_processes(spec, options->by == PMUD_BY_PROCESS);
    for (size_t i = 0; i < options->id_count; i++) {
        if (options->ids_are_threads)
            pmud_spec_add_thread(spec, options->ids[i]);
        else
            pmud_spec_add_pid(spec, options->ids[i]);
    }
}
