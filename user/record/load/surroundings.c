#include "record/load/surroundings.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "record/load/perf.h"
#include "record/target/cgroups.h"

/* The kernel gives the machine's own pid namespace this number on every boot. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

#define LACKING(capability) (has_capability(capability) ? NULL : #capability)

static const char *lack_of_proc(const struct features *kernel UNUSED)
{
	return access("/proc/self/status", R_OK) ? "a mount of /proc" : NULL;
}

static const char *lack_of_pids(const struct features *kernel UNUSED)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino != FIRST_PID_NAMESPACE ?
		       "the host's pid namespace" :
		       NULL;
}

static const char *lack_of_cgroups(const struct features *kernel UNUSED)
{
	struct hierarchy hierarchy;

	return hierarchy__find(&hierarchy, false) ? NULL : "a mount of cgroup2";
}

static const char *lack_for_samples(const struct features *kernel UNUSED)
{
	if (perf__has_software_event(PERF_COUNT_SW_CPU_CLOCK))
		return NULL;
	return LACKING(CAP_SYS_ADMIN) ?: "perf_event_open";
}

static const char *lack_for_kernel_names(const struct features *kernel UNUSED)
{
	return LACKING(CAP_SYSLOG);
}

static const char *lack_for_files(const struct features *kernel UNUSED)
{
	if (has_capability(CAP_SYS_ADMIN))
		return LACKING(CAP_SYS_PTRACE);
	return LACKING(CAP_SYS_PTRACE) ?: LACKING(CAP_CHECKPOINT_RESTORE);
}

static const char *lack_for_priority(const struct features *kernel UNUSED)
{
	return LACKING(CAP_SYS_NICE);
}

static const char *lack_for_probes(const struct features *kernel UNUSED)
{
	return LACKING(CAP_SYS_ADMIN);
}

const struct feature surroundings[] = {
	{ "proc", .find_lack = lack_of_proc,
	  .without = "frames, interrupts and cgroups have no names" },
	{ "host-pids", .find_lack = lack_of_pids,
	  .without = "tasks outside weft's container have no pid, and cannot be targets" },
	{ "cgroups", .find_lack = lack_of_cgroups,
	  .without =
		  "cgroups have no names, and a container is recorded as its present processes" },
	{ "samples", .find_lack = lack_for_samples, .without = "-g and --light need -F 0" },
	{ "kernel-names", .find_lack = lack_for_kernel_names,
	  .without = "kernel frames have no names" },
	{ "others-files", .find_lack = lack_for_files,
	  .without = "other containers, their frames, and those of deleted files have no names" },
	{ "priority", .find_lack = lack_for_priority,
	  .without = "a busy machine loses events sooner" },
	{ "probes", .find_lack = lack_for_probes,
	  .without = "most kernels refuse --calls, --usdt and --goroutines" },
	{ 0 },
};
