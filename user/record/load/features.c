#include "record/load/features.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "arch_faults.h"
#include "base/hashmap.h"
#include "base/log.h"
#include "base/util.h"
#include "record/family.h"
#include "record/load/kernel_files.h"
#include "record/load/kernel_layout.h"
#include "wire.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Maps, programs and links; and for each CPU a ring and four or five perf events with their links. */
#define DESCRIPTORS	    256
#define DESCRIPTORS_PER_CPU (FAULTS_HAVE_TRACEPOINTS ? 10 : 12)

/* A program and a link for each spare, of up to 32 programs. */
#define DESCRIPTORS_OF_SPARES (2 * COPIES * 32)

struct features {
	struct btf *btf;
	struct kernel_layout layout;
	bool preempts_programs;
	struct perf_syscalls perf_syscalls;
	struct hashmap lacks; /* by the address of the feature */
};

bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, caps) &&
	       caps[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool may_trace(void)
{
	return has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

/* Running out of them halfway would read as one lack of the kernel's or another. */
static int raise_descriptor_limit(unsigned int beyond_cpus)
{
	const unsigned int needed = beyond_cpus + DESCRIPTORS_PER_CPU * (unsigned int)get_nprocs();
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_max >= needed)
		return 0;
	return log_error(
		-EMFILE,
		"recording needs up to %u open files, and the limit is %u. Raise it with ulimit -n",
		needed, (unsigned int)limit.rlim_max);
}

bool is_disabled(const char *name)
{
	const size_t length = strlen(name);

	for (const char *item = getenv("WEFT_DISABLE"); item && *item; item += *item == ',') {
		const size_t item_length = strcspn(item, ",");

		if (item_length == length && !memcmp(item, name, length))
			return true;
		item += item_length;
	}
	return false;
}

bool features__has_tracepoint(const struct features *features, const char *name)
{
	char type[128];

	snprintf(type, sizeof(type), "btf_trace_%s", name);
	return !is_disabled(name) &&
	       btf__find_by_name_kind(features->btf, type, BTF_KIND_TYPEDEF) > 0;
}

static struct perf_syscalls find_perf_syscalls(void)
{
	const struct perf_syscalls ids = { kernel_files__event_id("raw_syscalls/sys_enter"),
					   kernel_files__event_id("raw_syscalls/sys_exit") };

	if (ids.enter <= 0 || ids.leave <= 0 || is_disabled("tracefs"))
		return (struct perf_syscalls){ 0 };
	return ids;
}

/* A kernel may have the function, and still refuse programs on it, or have no way to attach them. */
bool features__has_fentry(const struct features *features, const char *function)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const int id = btf__find_by_name_kind(features->btf, function, BTF_KIND_FUNC);
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = (uint32_t)id);
	int fd, link;

	if (id <= 0 || is_disabled("fentry"))
		return false;
	fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "Dual MIT/GPL", return_zero,
			   ARRAY_SIZE(return_zero), &opts);
	if (fd < 0)
		return false;
	link = bpf_raw_tracepoint_open(NULL, fd);
	close(fd);
	return link >= 0 && !close(link);
}

static const char *find_lack(const struct features *features, const struct feature *feature)
{
	for (const char *const *name = feature->tracepoints; *name; name++) {
		if (!features__has_tracepoint(features, *name))
			return *name;
	}
	return feature->find_lack ? feature->find_lack(features) : NULL;
}

static int find_lacks(struct features *features)
{
	const struct feature *feature;

	for (size_t i = 0; (feature = feature__at(i)); i++) {
		const char *lack = find_lack(features, feature);

		if (lack && hashmap__set(&features->lacks, (uintptr_t)feature, (char *)lack))
			return -ENOMEM;
	}
	return 0;
}

int features__probe(struct features **features)
{
	struct features *found;
	struct btf *btf;
	int err;

	if (!may_trace())
		return log_error(
			-EPERM,
			"cannot load BPF programs: this needs root, or CAP_BPF and CAP_PERFMON. %s",
			geteuid() ?
				"Try: sudo weft record ..." :
				"This root lacks them, as in a container. Try: --cap-add BPF --cap-add PERFMON");
	if (!getenv("WEFT_DEBUG"))
		libbpf_set_print(NULL);
	err = raise_descriptor_limit(DESCRIPTORS);
	if (err)
		return err;
	btf = btf__parse_raw(KERNEL_BTF);
	if (!btf)
		return log_error(
			-errno,
			"cannot read the kernel's BTF from " KERNEL_BTF
			": %m. Recording needs sysfs and a kernel built with CONFIG_DEBUG_INFO_BTF");

	found = calloc(1, sizeof(*found));
	if (!found) {
		btf__free(btf);
		return -ENOMEM;
	}
	found->btf = btf;
	found->layout = kernel_layout__read(btf);
	found->preempts_programs = found->layout.programs_preemptible && kernel_files__preempts();
	if (found->preempts_programs)
		found->perf_syscalls = find_perf_syscalls();
	if (features__has_spares(found))
		err = raise_descriptor_limit(DESCRIPTORS + DESCRIPTORS_OF_SPARES);
	if (!err)
		err = find_lacks(found);
	if (err) {
		features__delete(found);
		return err;
	}
	*features = found;
	return 0;
}

void features__delete(struct features *features)
{
	if (!features)
		return;
	hashmap__clear(&features->lacks, NULL);
	btf__free(features->btf);
	free(features);
}

void features__drop_types(struct features *features)
{
	btf__free(features->btf);
	features->btf = NULL;
	/* With them goes the copy that libbpf had, from beneath what it still has. */
	malloc_trim(0);
}

const struct kernel_layout *features__layout(const struct features *features)
{
	return &features->layout;
}

bool features__preempts_programs(const struct features *features)
{
	return features->preempts_programs;
}

bool features__has_spares(const struct features *features)
{
	return features->preempts_programs && features->layout.hardirq_mask &&
	       !is_disabled("spares");
}

struct perf_syscalls features__perf_syscalls(const struct features *features)
{
	return features->perf_syscalls;
}

int features__function_id(const struct features *features, const char *name)
{
	return btf__find_by_name_kind(features->btf, name, BTF_KIND_FUNC);
}

const char *features__lack(const struct features *features, const struct feature *feature)
{
	return hashmap__find(&features->lacks, (uintptr_t)feature);
}

bool features__in_use(const struct features *features, const struct feature *feature,
		      uint32_t families)
{
	const uint32_t users = feature->families;

	return !features__lack(features, feature) && (!users || users & families);
}
