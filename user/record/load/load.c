#include "record/load/load.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "control.h"
#include "record/load/features.h"
#include "weft.skel.h"

#define LOG_SUFFIX ".log"
#define LRU_BATCH  128

/* libbpf gives its callback no context. */
static FILE *messages;

__attribute__((format(printf, 2, 0))) static int keep_message(enum libbpf_print_level level,
							      const char *format, va_list args)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(messages, format, args);
}

static int save_log(const char *text, char path[PATH_MAX])
{
	int fd, err;

	snprintf(path, PATH_MAX, "%s/weft-verifier-XXXXXX" LOG_SUFFIX,
		 secure_getenv("TMPDIR") ?: P_tmpdir);
	fd = mkostemps(path, strlen(LOG_SUFFIX), O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = dprintf(fd, "%s", text) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static int report_refusal(int err, const char *text)
{
	char path[PATH_MAX];
	const int save_err = save_log(text, path);

	if (save_err)
		return log_error(
			err,
			"the kernel refused the BPF programs: %m. The verifier's log cannot be written to %s: %s",
			path, strerror(-save_err));
	return log_error(
		err,
		"the kernel refused the BPF programs: %m. weft needs Linux 6.1 or later, and root outside any user namespace. The verifier's log is in %s",
		path);
}

/* The ids of the kernel's functions; 0 for one that it lacks, whose call the verifier never reaches. */
struct kernel_functions {
	int rdonly_cast, preempt_disable, preempt_enable, irq_save, irq_restore;
};

static struct kernel_functions find_functions(const struct features *features)
{
	const struct kernel_layout *kernel = features__layout(features);
	struct kernel_functions ids = { 0 };

	if (kernel->has_cast)
		ids.rdonly_cast = features__function_id(features, "bpf_rdonly_cast");
	if (kernel->programs_preemptible) {
		ids.preempt_disable = features__function_id(features, "bpf_preempt_disable");
		ids.preempt_enable = features__function_id(features, "bpf_preempt_enable");
		ids.irq_save = features__function_id(features, "bpf_local_irq_save");
		ids.irq_restore = features__function_id(features, "bpf_local_irq_restore");
	}
	return ids;
}

static int function_behind(const struct bpf_insn *insn, const struct kernel_functions *ids)
{
	if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg)
		return 0;
	switch (insn->imm) {
	case CALL_RDONLY_CAST:
		return ids->rdonly_cast;
	case CALL_PREEMPT_DISABLE:
		return ids->preempt_disable;
	case CALL_PREEMPT_ENABLE:
		return ids->preempt_enable;
	case CALL_IRQ_SAVE:
		return ids->irq_save;
	case CALL_IRQ_RESTORE:
		return ids->irq_restore;
	default:
		return 0;
	}
}

/* Makes calls of the kernel's functions out of those that stand in for them. */
static void link_code(struct bpf_insn *insns, size_t count, const struct kernel_functions *ids)
{
	for (size_t i = 0; i < count; i++) {
		const int function = function_behind(&insns[i], ids);

		if (!function)
			continue;
		insns[i].src_reg = BPF_PSEUDO_KFUNC_CALL;
		insns[i].imm = function;
	}
}

/* In the file, since libbpf shows no subprogram until it has loaded it. */
static int link_image(char *image, size_t size, const struct features *features)
{
	const struct kernel_functions ids = find_functions(features);
	Elf *elf = elf_version(EV_CURRENT) ? elf_memory(image, size) : NULL;

	if (!elf)
		return -ENOMEM;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf64_Shdr *header = elf64_getshdr(section);

		if (header->sh_flags & SHF_EXECINSTR)
			link_code((struct bpf_insn *)(image + header->sh_offset),
				  header->sh_size / sizeof(struct bpf_insn), &ids);
	}
	elf_end(elf);
	return 0;
}

static int open_linked(struct weft_bpf *bpf, const struct features *features)
{
	struct bpf_object_skeleton *skeleton = bpf->skeleton;
	char *image = malloc(skeleton->data_sz);
	int err;

	if (!image)
		return -ENOMEM;
	skeleton->data = memcpy(image, skeleton->data, skeleton->data_sz);
	err = link_image(image, skeleton->data_sz, features);
	if (!err)
		err = bpf_object__open_skeleton(skeleton, NULL);
	free(image);
	return err;
}

int open_programs(const struct features *features, struct weft_bpf **bpf)
{
	int err;

	*bpf = calloc(1, sizeof(**bpf));
	err = *bpf ? weft_bpf__create_skeleton(*bpf) : -ENOMEM;
	if (!err)
		err = open_linked(*bpf, features);
	return err ? log_error(err, "cannot open the BPF programs: %m") : 0;
}

int load_programs(struct weft_bpf *bpf)
{
	libbpf_print_fn_t earlier;
	char *text = NULL;
	size_t size;
	int err;

	messages = open_memstream(&text, &size);
	if (!messages)
		return -ENOMEM;
	earlier = libbpf_set_print(keep_message);
	err = weft_bpf__load(bpf);
	libbpf_set_print(earlier);
	if (fclose(messages))
		err = -ENOMEM;
	else if (err)
		err = report_refusal(err, text);
	free(text);
	return err;
}

/* Each CPU takes free entries in batches, and evicts live ones rather than take another CPU's. */
uint32_t lru_size(uint32_t entries)
{
	return entries + LRU_BATCH * (uint32_t)libbpf_num_possible_cpus();
}

int run_program(const struct bpf_program *program, uint64_t argument, unsigned int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = &argument, .ctx_size_in = sizeof(argument));

	if (cpu != CPU_NONE) {
		opts.flags = BPF_F_TEST_RUN_ON_CPU;
		opts.cpu = cpu;
	}
	return bpf_prog_test_run_opts(bpf_program__fd(program), &opts);
}
