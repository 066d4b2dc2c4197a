#include "tests/sim/catalog/table_files.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#define TEMPLATE "/tmp/pmud-tables-XXXXXX"

static char folder[sizeof(TEMPLATE)];

static const char *const files[][2] = {
    {"x86/mapfile.csv", "Family-model,Version,Filename,EventType\r\n"
                        "GenuineIntel-6-55-[56789ABCDEF],v1,later,core\r\n"
                        "GenuineIntel-6-55-[01234],v1,server,core\r\n"
                        "GenuineIntel-6-(97|9A),v1,hybrid,core\r\n"
                        "GenuineIntel-6-8F,v1,slots,core\r\n"
                        "AuthenticAMD-23-[[:xdigit:]]+,v1,zen,core\r\n"},
    {"x86/later/pipeline.json", "[{'EventName':'ONLY.LATER','EventCode':'0x11'}]"},
    {"x86/server/counter.json", "[{'Unit':'core','CountersNumGeneric':4}]"},
    {"x86/server/metricgroups.json", "{'Front':'A group'}"},
    {"x86/server/pipeline.json",
     "[{'EventName':'UOPS_RETIRED.STALL_CYCLES','EventCode':'0xC2','UMask':'0x2','CounterMask':'1',"
     "'Invert':'1','Counter':'0,1,2,3','SampleAfterValue':'7'},\n"
     "{'EventName':'IDQ.DSB_CYCLES','EventCode':'0x79','UMask':'0x8','CounterMask':'1','Counter':'"
     "0,1,2,3','BriefDescription':'Cycles of it'},\n"
     "{'EventName':'ONE.COUNTER','EventCode':'0x48','UMask':'0x7','Counter':'2','"
     "RetirementLatencyMean':2.5},\n"
     "{'EventName':'CPU_CLK_UNHALTED.CORE','UMask':'0x2','Counter':'Fixed counter 1'},\n"
     "{'EventName':'FP_ARITH_INST_RETIRED.8_FLOPS','EventCode':'0xC7','UMask':'0x18'},\n"
     "{'EventName':'NEW.TERM','EventCode':'0x79','Filter':'future=1'},\n"
     "{'EventName':'OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_SNOOP','EventCode':'0xB7, "
     "0xBB','UMask':'0x1','MSRIndex':'0x1a6,0x1a7','MSRValue':'0x3FBC000001'}]"},
    {"x86/server/uncore.json",
     "[{'EventName':'UNC_M_CAS_COUNT.RD','EventCode':'0x4','UMask':'0x3','Unit':'iMC'},\n"
     "{'EventName':'LLC_MISSES.MEM_READ','EventCode':'0x4','UMask':'0x3','Unit':'iMC','ScaleUnit':'"
     "64Bytes'},\n"
     "{'EventName':'UNC_UPI.FLITS','EventCode':'0x2','Unit':'UPI LL'}]"},
    {"x86/server/metrics.json",
     "[{'MetricName':'tma_share','MetricExpr':'IDQ.DSB_CYCLES / "
     "tma_clks','ScaleUnit':'100%','MetricGroup':'Front;Power'},\n"
     "{'MetricName':'tma_clks','MetricExpr':'CPU_CLK_UNHALTED.CORE / 2 if #SMT_on else cycles'},\n"
     "{'MetricName':'in_percent','MetricExpr':'100 * tma_share','ScaleUnit':'1percent of slots'},\n"
     "{'MetricName':'the_rest','MetricExpr':'100 - in_percent','ScaleUnit':'1%'},\n"
     "{'MetricName':'ipc','MetricExpr':'cpu@IDQ.DSB_CYCLES\\\\,cmask\\\\=2@k','MetricGroup':'Front'"
     "},\n"
     "{'MetricName':'read_mb','MetricExpr':'LLC_MISSES.MEM_READ / "
     "source_count(UNC_M_CAS_COUNT.RD)','ScaleUnit':'64e-6MB'},\n"
     "{'MetricName':'latency','MetricExpr':'ONE.COUNTER * cpu@ONE.COUNTER@R'},\n"
     "{'MetricName':'sampled','MetricExpr':'IDQ.DSB_CYCLES:R'},\n"
     "{'MetricName':'lacking','MetricExpr':'topdown\\\\-retiring / cycles'}]"},
    {"x86/slots/all.json",
     "[{'EventName':'ANY.COUNTER','EventCode':'0xa6','UMask':'0x2','Counter':'0,1,2,3,4,5,6,7'},\n"
     "{'EventName':'HIGH.COUNTERS','EventCode':'0xa6','UMask':'0x4','Counter':'4,5,6,7'},\n"
     "{'MetricName':'tma_retiring','MetricExpr':'topdown\\\\-retiring / (topdown\\\\-retiring + "
     "topdown\\\\-fe\\\\-bound + topdown\\\\-be\\\\-bound + topdown\\\\-bad\\\\-spec) + 0 * "
     "slots','ScaleUnit':'100%'}]"},
    {"x86/hybrid/all.json",
     "[{'EventName':'BOTH.KINDS','EventCode':'0xc4','UMask':'0x1','Unit':'cpu_core'},\n"
     "{'EventName':'BOTH.KINDS','EventCode':'0xc4','UMask':'0x2','Unit':'cpu_atom'},\n"
     "{'EventName':'BIG.ONLY','EventCode':'0xc5','Unit':'cpu_core'},\n"
     "{'MetricName':'each','MetricExpr':'cpu_core@BOTH.KINDS@ / "
     "BIG.ONLY:u','Unit':'cpu_core','MetricGroup':'Both'},\n"
     "{'MetricName':'each','MetricExpr':'BOTH.KINDS / "
     "cycles','Unit':'cpu_atom','MetricGroup':'Both'},\n"
     "{'MetricName':'whole','MetricExpr':'BOTH.KINDS / duration_time','MetricGroup':'Both'}]"},
    {"x86/zen/all.json",
     "[{'EventName':'ex_ret_brn_misp','EventCode':'0xc3'},{'EventName':'wide_code','EventCode':'"
     "0x1c7'},\n"
     "{'EventName':'l3_misses','EventCode':'0x04','UMask':'0x01','Unit':'L3PMC'}]"},
    {"arm64/mapfile.csv",
     "# MIDR,Version,Folder,Type\n0x00000000410fd030,v1,arm/little,core\n"
     "0x00000000410fd080,v1,arm/big,core\n0x0000000041ffd4ff,v1,arm/none,core\n"
     "0x00000000410fd4f0,v1,arm/big,core\n"},
    {"arm64/common.json",
     "[{'EventName':'LD_SPEC','EventCode':'0x70','BriefDescription':'Loads'},{'EventName':'ST_SPEC'"
     ",'EventCode':'0x71'},\n"
     "{'MetricName':'loads','MetricExpr':'LD_SPEC / CPU_CYCLES','MetricGroup':'Mix'}]"},
    {"arm64/arm/little/all.json", "[{'ArchStdEvent':'ld_spec'},{'ArchStdEvent':'loads'}]"},
    {"arm64/arm/big/all.json", "[{'ArchStdEvent':'LD_SPEC'},{'ArchStdEvent':'ST_SPEC'},{'EventName'"
                               ":'ARM_ONLY','EventCode':'0xc0'},\n"
                               "{'ArchStdEvent':'loads','MetricExpr':'LD_SPEC * #slots if "
                               "strcmp_cpuid_str(0x410fd4f0) else ST_SPEC'}]"},
    {"arm64/maker/chip/sys/ddr.json",
     "[{'EventName':'ddr.reads','EventCode':'0x2a','Unit':'imx8_ddr','Compat':'i.MX8M[MN]'},\n"
     "{'EventName':'ddr.other','EventCode':'0x2b','Unit':'imx8_ddr','Compat':'i.MX8MQ'},\n"
     "{'MetricName':'ddr_bytes','MetricExpr':'ddr.reads * "
     "16','Unit':'imx8_ddr','Compat':'i.MX8M[MN]'}]"},
};

void tables_write(const char *file, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", folder, file);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *out = fopen(path, "w");

    ck_assert_ptr_nonnull(out);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, out);
    ck_assert_int_eq(fclose(out), 0);
}

const char *tables_create(void)
{
    tables_remove();
    memcpy(folder, TEMPLATE, sizeof(folder));
    ck_assert_ptr_nonnull(mkdtemp(folder));
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        tables_write(files[i][0], files[i][1]);
    return folder;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void tables_remove(void)
{
    if (*folder)
        ck_assert_int_eq(nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS), 0);
    *folder = '\0';
}

void tables_write_index(void)
{
    struct index_builder builder;

    ck_assert(index_builder_init(&builder, folder));
    while (!builder.finished)
        ck_assert(index_builder_step(&builder));
    tables_write(NAME_INDEX_FILE, builder.index.data);
    index_builder_free(&builder);
}

void tables_attach(void)
{
    if (!*folder)
        tables_create();
    fixture_attach();
    ck_assert(catalog_choose_tables(fixture.catalog, folder, &fixture.error));
}

void tables_start(enum sim_model model)
{
    fixture_prepare((struct sim_machine){.model = model, .cpus = "0-3"});
    tables_attach();
}
