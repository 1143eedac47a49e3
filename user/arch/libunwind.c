#include "arch/libunwind.h"

#include <errno.h>
#include <libunwind.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "base/util.h"

/* Exported for the authors of accessors, but in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *arg);

/* libunwind searches a table in the process. Ours has one entry, where no process has memory. */
#define TABLE_ADDRESS (UINT64_C(1) << 63)

/* An expression can loop. libunwind reads it anew each time round, which lets us stop it. */
#define READS_MAX 200000

struct remote_space {
	unw_addr_space_t handle;
};

/* What the accessors serve during one step. */
struct step {
	const struct remote_frame *frame;
	uint64_t section_start; /* in the process */
	unsigned int reads;
	bool searching;
	bool left_copy;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *arg)
{
	struct step *step = arg;
	unw_dyn_info_t table = {
		.start_ip = ip,
		.end_ip = ip + 1,
		.format = UNW_INFO_FORMAT_IP_OFFSET,
		.u.rti = { .segbase = step->section_start,
			   .table_len = 1,
			   .table_data = TABLE_ADDRESS },
	};
	int err;

	if (ip != step->frame->address)
		return -UNW_EINVAL;
	step->searching = true;
	err = search_unwind_table(space, ip, &table, info, need_unwind_info, arg);
	step->searching = false;
	/* Told that there is no information, libunwind would guess from the frame pointer. */
	return err == -UNW_ENOINFO ? -UNW_EINVAL : err;
}

/* libunwind frees what its own search allocated. */
static void put_unwind_info(unw_addr_space_t space UNUSED, unw_proc_info_t *info UNUSED,
			    void *arg UNUSED)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space UNUSED, unw_word_t *address UNUSED,
				  void *arg UNUSED)
{
	return -UNW_ENOINFO;
}

/* libunwind reads aligned words, so the first and the last may be only partly in the section. */
static bool read_section(const struct step *step, uint64_t address, unw_word_t *word)
{
	const struct fde *fde = &step->frame->fde;
	char bytes[sizeof(*word)] = { 0 };
	bool found = false;

	for (size_t i = 0; i < sizeof(bytes); i++) {
		const uint64_t at = address + i - step->section_start;

		if (at < fde->section_size) {
			bytes[i] = fde->section[at];
			found = true;
		}
	}
	memcpy(word, bytes, sizeof(bytes));
	return found;
}

static int access_mem(unw_addr_space_t space UNUSED, unw_word_t address, unw_word_t *word,
		      int write, void *arg)
{
	struct step *step = arg;

	if (write || ++step->reads > READS_MAX)
		return -UNW_EINVAL;
	if (step->searching && address == TABLE_ADDRESS) {
		const uint32_t entry[] = { 0, (uint32_t)step->frame->fde.offset };

		memcpy(word, entry, sizeof(entry));
		return 0;
	}
	/* The search also loads the address of the personality routine, which nothing will call. */
	if (read_section(step, address, word) || step->searching ||
	    step->frame->read_stack(step->frame->stack, address, word))
		return 0;
	/* It looks at the code for a signal's return, which never gets here. */
	if (address == step->frame->address) {
		*word = 0;
		return 0;
	}
	step->left_copy = true;
	return -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space UNUSED, unw_regnum_t number, unw_word_t *value,
		      int write, void *arg)
{
	const struct remote_frame *frame = ((const struct step *)arg)->frame;
	const struct arch_frames *arch = arch__native()->frames;

	if (write || number < 0 || number >= arch->count ||
	    !registers__knows(frame->registers, number))
		return -UNW_EBADREG;
	/* libunwind takes a cursor's first address exactly. */
	*value = number == arch->ip ? frame->address : frame->registers->values[number];
	return 0;
}

static int access_fpreg(unw_addr_space_t space UNUSED, unw_regnum_t number UNUSED,
			unw_fpreg_t *value UNUSED, int write UNUSED, void *arg UNUSED)
{
	return -UNW_EBADREG;
}

int remote_space__new(struct remote_space **remote)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
		.access_fpreg = access_fpreg,
	};
	struct remote_space *new = malloc(sizeof(*new));

	if (!new)
		return -ENOMEM;
	new->handle = unw_create_addr_space(&accessors, 0);
	if (!new->handle) {
		free(new);
		return -ENOMEM;
	}
	/* "Global" is one cache for this space; the other kind is shared by a thread's spaces. */
	unw_set_caching_policy(new->handle, UNW_CACHE_GLOBAL);
	*remote = new;
	return 0;
}

void remote_space__delete(struct remote_space *remote)
{
	unw_destroy_addr_space(remote->handle);
	free(remote);
}

void remote_space__flush(struct remote_space *remote)
{
	unw_flush_cache(remote->handle, 0, 0);
}

enum stack_end remote_space__step(struct remote_space *remote, const struct remote_frame *frame,
				  struct registers *caller)
{
	struct step step = {
		.frame = frame,
		.section_start = frame->address - frame->fde.address + frame->fde.section_address,
	};
	const struct arch_frames *arch = arch__native()->frames;
	unw_cursor_t cursor;

	/* An undefined return address never gets here, so the end of the chain is a fault too. */
	if (unw_init_remote(&cursor, remote->handle, &step) || unw_step(&cursor) <= 0)
		return step.left_copy ? END_TRUNCATED : END_BAD_FRAME;
	*caller = (struct registers){ 0 };
	for (int number = 0; number < arch->count; number++) {
		if (!unw_get_reg(&cursor, number == arch->ip ? UNW_REG_IP : number,
				 &caller->values[number]))
			caller->known |= REGISTER_BIT(number);
	}
	return END_UNSEALED;
}
