#include "daemon/kernel/bpf.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"

/* The ring's own header, and the word that the program writes. */
#define WAKEUP_BYTES (BPF_RINGBUF_HDR_SZ + sizeof(uint64_t))

enum mapping { STATES, BUFFERS, CONSUMED, PRODUCED, MAPPING_COUNT };

struct bpf {
    struct helper_descriptors descriptors;
    size_t buffer_stride;
    struct {
        char *address;
        size_t size;
    } mappings[MAPPING_COUNT];
};

int bpf_new(struct bpf **out, uint32_t cpus, struct helper_descriptors *descriptors)
{
    size_t page = (size_t)getpagesize();
    size_t stride = buffer_size_for(cpus) + BUFFER_SPARE;
    const struct {
        enum loaded map;
        int protection;
        size_t offset, size;
    } wanted[MAPPING_COUNT] = {
        [STATES] = {LOADED_STATES, PROT_READ | PROT_WRITE, 0, cpus * sizeof(struct cpu_state)},
        [BUFFERS] = {LOADED_BUFFERS, PROT_READ | PROT_WRITE, 0, 2 * stride * cpus},
        [CONSUMED] = {LOADED_WAKEUPS, PROT_READ | PROT_WRITE, 0, page},
        [PRODUCED] = {LOADED_WAKEUPS, PROT_READ, page, page},
    };
    struct bpf *bpf = malloc(sizeof(*bpf));

    if (!bpf) {
        helper_descriptors_close(descriptors);
        return -ENOMEM;
    }
    *bpf = (struct bpf){.descriptors = *descriptors, .buffer_stride = stride};
    for (size_t i = 0; i < MAPPING_COUNT; i++) {
        void *address = mmap(NULL, wanted[i].size, wanted[i].protection, MAP_SHARED,
                             descriptors->items[wanted[i].map], (off_t)wanted[i].offset);

        if (address == MAP_FAILED) {
            int status = -errno;

            bpf_free(bpf);
            return status;
        }
        bpf->mappings[i].address = address;
        bpf->mappings[i].size = wanted[i].size;
    }
    *out = bpf;
    return 0;
}

void bpf_free(struct bpf *bpf)
{
    if (!bpf)
        return;
    for (size_t i = 0; i < MAPPING_COUNT && bpf->mappings[i].address; i++)
        munmap(bpf->mappings[i].address, bpf->mappings[i].size);
    helper_descriptors_close(&bpf->descriptors);
    free(bpf);
}

size_t bpf_map_bytes(const struct bpf *bpf)
{
    return bpf->mappings[STATES].size + bpf->mappings[BUFFERS].size;
}

struct cpu_state *bpf_state(const struct bpf *bpf, uint32_t cpu)
{
    return (struct cpu_state *)bpf->mappings[STATES].address + cpu;
}

struct buffer_head *bpf_buffer(const struct bpf *bpf, uint32_t key)
{
    return (struct buffer_head *)(bpf->mappings[BUFFERS].address + key * bpf->buffer_stride);
}

int bpf_wakeup_descriptor(const struct bpf *bpf)
{
    return bpf->descriptors.items[LOADED_WAKEUPS];
}

/* The last one stays: epoll would not report a wake-up whose ring has been emptied since. */
void bpf_drop_wakeups(const struct bpf *bpf)
{
    unsigned long produced =
        __atomic_load_n((unsigned long *)bpf->mappings[PRODUCED].address, __ATOMIC_ACQUIRE);

    if (produced)
        __atomic_store_n((unsigned long *)bpf->mappings[CONSUMED].address, produced - WAKEUP_BYTES,
                         __ATOMIC_RELEASE);
}

/* The kernel refuses attributes whose unused bytes are not 0, so begin each with this. */
static const union bpf_attr no_attributes;

static int call(enum bpf_cmd command, union bpf_attr *attributes)
{
    return syscall(SYS_bpf, command, attributes, sizeof(*attributes)) < 0 ? -errno : 0;
}

static int change_event(const struct bpf *bpf, enum bpf_cmd command, uint32_t key, const int *event)
{
    union bpf_attr attributes = no_attributes;

    attributes.map_fd = (uint32_t)bpf->descriptors.items[LOADED_EVENTS];
    attributes.key = (uintptr_t)&key;
    attributes.value = (uintptr_t)event;
    return call(command, &attributes);
}

int bpf_insert_event(const struct bpf *bpf, uint32_t cpu, uint32_t slot, int event)
{
    return change_event(bpf, BPF_MAP_UPDATE_ELEM, cpu * EVENT_SLOTS + slot, &event);
}

void bpf_remove_event(const struct bpf *bpf, uint32_t cpu, uint32_t slot)
{
    change_event(bpf, BPF_MAP_DELETE_ELEM, cpu * EVENT_SLOTS + slot, NULL);
}

int bpf_collect(const struct bpf *bpf, uint32_t cpu, enum collect_request request)
{
    union bpf_attr attributes = no_attributes;
    uint64_t argument = request;

    attributes.test.prog_fd = (uint32_t)bpf->descriptors.items[LOADED_COLLECT];
    attributes.test.ctx_in = (uintptr_t)&argument;
    attributes.test.ctx_size_in = sizeof(argument);
    attributes.test.flags = BPF_F_TEST_RUN_ON_CPU;
    attributes.test.cpu = cpu;
    return call(BPF_PROG_TEST_RUN, &attributes);
}
