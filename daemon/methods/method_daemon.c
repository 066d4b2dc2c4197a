/* The methods in which the daemon describes itself. */
#include "daemon/diagnose/diagnose.h"
#include "daemon/methods/served_session.h"
#include "daemon/methods/table.h"
#include "proto/openrpc.h"

static const char *const pmu_kind_names[] = {
    [PMU_SOFTWARE] = "software",
    [PMU_CORE] = "core",
    [PMU_PER_CPU] = "per_cpu",
    [PMU_UNCORE] = "uncore",
};

static const char *const severity_names[] = {
    [FINDING_OK] = "ok",
    [FINDING_WARNING] = "warning",
    [FINDING_ERROR] = "error",
};

static void emit_pmu(struct buffer *out, const struct pmu *pmu)
{
    emit_open(out, NULL, '{');
    emit_text(out, "name", pmu->name);
    emit_text(out, "kind", pmu_kind_names[pmu->kind]);
    if (pmu->kind == PMU_UNCORE)
        emit_text(out, "scope", scope_name(pmu->scope));
    emit_text(out, "model", pmu->kind == PMU_CORE ? pmu->model : NULL);
    emit_size(out, "counters", counter_count(pmu->counters));
    emit_size(out, "general", counter_count(pmu->counters & pmu->general));
    emit_size(out, "fixed", counter_count(pmu->counters & ~pmu->general));
    emit_cpus(out, "cpus", &pmu->cpus);
    emit_close(out, '}');
}

bool method_daemon_info(struct call *call, struct error *error)
{
    const struct services *services = call_services(call);
    struct buffer *out = reply_begin(call);
    const char *native_reason = sessions_status(services->sessions).native_reason;
    struct scheduler_status status;

    emit_text(out, "version", PMUD_VERSION);
    emit_integer(out, "protocol", PROTO_VERSION);
    emit_text(out, "instance", served_sessions_instance(services->served));
    emit_cpus(out, "cpus", machine_online(services->machine));
    emit_open(out, "pmus", '[');
    for (size_t i = 0; i < machine_pmu_count(services->machine); i++)
        emit_pmu(out, machine_pmu(services->machine, i));
    emit_close(out, ']');
    emit_text(out, "attribution", native_reason ? "native" : "bpf");
    emit_optional_text(out, "attribution_reason", native_reason);
    emit_optional_text(out, "reload_error", services_reload_error(services));
    scheduler_status(services->scheduler, &status);
    emit_bool(out, "reserved", status.lent);
    emit_cpus(out, "multiplexed", &status.multiplexed);
    emit_size(out, "descriptors", status.descriptors);
    emit_size(out, "descriptor_budget", status.descriptor_budget);
    emit_size(out, "sessions", served_sessions_count(services->served));
    emit_size(out, "connections", users_connection_count(services->users));
    return reply_end(call, error);
}

static bool emit_finding(void *context, const struct finding *finding)
{
    struct buffer *out = context;

    emit_open(out, NULL, '{');
    emit_text(out, "id", finding->id);
    emit_text(out, "severity", severity_names[finding->severity]);
    emit_text(out, "summary", finding->summary);
    emit_text(out, "cause", finding->cause);
    emit_text(out, "remedy", finding->remedy);
    emit_close(out, '}');
    return !out->failed;
}

bool method_daemon_diagnose(struct call *call, struct error *error)
{
    const struct services *services = call_services(call);
    struct buffer *out = reply_begin(call);

    emit_open(out, "findings", '[');
    if (!diagnose(services->kernel, services->machine, services->scheduler,
                  sessions_status(services->sessions), emit_finding, out, error))
        return false;
    if (services_reload_error(services))
        emit_finding(
            out,
            &(struct finding){
                .id = "reload_failed",
                .severity = FINDING_WARNING,
                .summary = "the latest reload failed, so the earlier configuration is in force",
                .cause = services_reload_error(services),
                .remedy = "mend the file, try it with pmud --check-config, and reload again",
            });
    emit_close(out, ']');
    return reply_end(call, error);
}

bool method_rpc_discover(struct call *call, struct error *error)
{
    static const char document[] = PROTO_OPENRPC;

    /* A reply brings its own braces. */
    buffer_append(reply_begin(call), document + 1, sizeof(document) - sizeof("{}"));
    return reply_end(call, error);
}
