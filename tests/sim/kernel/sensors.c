/* Temperatures, as the hwmon and thermal classes show them. */
#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/kernel/state.h"

#define HWMON "/sys/class/hwmon/hwmon%u/"
#define ZONE "/sys/class/thermal/thermal_zone%u/"
/* AMD's nodes are the PCI devices from this one on. */
#define FIRST_NODE_DEVICE 0x18

PRINTF_LIKE(3, 4) static void put(struct kernel *sim, const char *text, const char *format, ...)
{
    char path[128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    sim_set_file(sim, path, text);
}

static void put_input(struct kernel *sim, unsigned device, unsigned input, const char *label,
                      int degrees)
{
    char text[16];

    snprintf(text, sizeof(text), "%d", degrees * 1000);
    put(sim, label, HWMON "temp%u_label", device, input);
    put(sim, text, HWMON "temp%u_input", device, input);
}

static void put_zone(struct kernel *sim, unsigned zone, const char *type, int degrees)
{
    char text[16];

    snprintf(text, sizeof(text), "%d", degrees * 1000);
    put(sim, type, ZONE "type", zone);
    put(sim, text, ZONE "temp", zone);
}

static void put_coretemp(struct kernel *sim, unsigned device, unsigned package, int degrees)
{
    char label[32];

    put(sim, "coretemp", HWMON "name", device);
    snprintf(label, sizeof(label), "Package id %u", package);
    put_input(sim, device, 1, label, degrees);
    FOR_EACH_CPU (cpu, sim) {
        snprintf(label, sizeof(label), "Core %u", cpu->core);
        if (cpu->package == package)
            put_input(sim, device, cpu->core + 2, label, degrees - 3 - (int)(cpu->core % 16));
    }
}

static void put_k10temp(struct kernel *sim, unsigned device, unsigned package, int degrees)
{
    char text[64];

    snprintf(text, sizeof(text), "DRIVER=k10temp\nPCI_SLOT_NAME=0000:00:%x.3",
             FIRST_NODE_DEVICE + package);
    put(sim, "k10temp", HWMON "name", device);
    put(sim, text, HWMON "device/uevent", device);
    put_input(sim, device, 1, "Tctl", degrees);
    put_input(sim, device, 3, "Tccd1", degrees - 3);
}

void sim_set_temperature(struct kernel *sim, unsigned package, int degrees)
{
    /* Devices are numbered as they are probed, which need not be the order of the packages. */
    unsigned device = sim->machine.packages - package;

    if (sim->model->sensors == SENSORS_CORETEMP) {
        put_coretemp(sim, device, package, degrees);
        put_zone(sim, package + 1, "x86_pkg_temp", degrees);
    } else if (sim->model->sensors == SENSORS_K10TEMP) {
        put_k10temp(sim, device, package, degrees);
    } else if (sim->model->sensors == SENSORS_THERMAL_ZONE && package == 0) {
        put_zone(sim, 1, "cpu-thermal", degrees);
    }
}

void sim_publish_sensors(struct kernel *sim)
{
    if (sim->model->sensors == SENSORS_NONE)
        return;
    /* Sensors of other things, as most machines have. */
    put(sim, "nvme", HWMON "name", 0U);
    put_input(sim, 0, 1, "Composite", 38);
    put_zone(sim, 0, "acpitz", 27);
    for (unsigned package = 0; package < sim->machine.packages; package++)
        sim_set_temperature(sim, package, 50 + 5 * (int)package);
}
