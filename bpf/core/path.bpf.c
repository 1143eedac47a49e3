// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/path.h"

#define NAME_MAX  255
#define STEPS_MAX 128

/* The path is written from its end. The room behind that is only for the verifier. */
struct path_buffer {
	char text[PATH_TEXT_MAX + NAME_MAX + 1];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, PATH_USERS);
	__type(key, __u32);
	__type(value, struct path_buffer);
} path_buffers SEC(".maps");

struct walk {
	const struct dentry *dentry;
	const struct mount *mount;
	char *text;
	__u32 start;
	bool whole;
};

static long step_up(__u32 step, struct walk *walk)
{
	const struct dentry *dentry = walk->dentry;
	const struct mount *mount = walk->mount;
	const struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
	const __u32 length = BPF_CORE_READ(dentry, d_name.len);
	__u32 start = walk->start;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root) || dentry == parent) {
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		walk->whole = walk->mount == mount;
		return walk->whole;
	}
	if (length + sizeof(".../") > start)
		return 1;

	start -= length;
	bpf_probe_read_kernel(walk->text + (opaque(start) & (PATH_TEXT_MAX - 1)),
			      opaque(length) & NAME_MAX, BPF_CORE_READ(dentry, d_name.name));
	walk->text[opaque(--start) & (PATH_TEXT_MAX - 1)] = '/';
	/* Through memory, so that the verifier does not follow each value that it can take. */
	bpf_probe_read_kernel(&walk->start, sizeof(start), &start);
	walk->dentry = parent;
	return 0;
}

__hidden const char *path__of(const struct file *file, enum path_user user)
{
	const void *vfsmount = BPF_CORE_READ(file, f_path.mnt);
	const __u32 key = user;
	struct path_buffer *buffer = bpf_map_lookup_elem(&path_buffers, &key);
	struct walk walk = {
		.dentry = BPF_CORE_READ(file, f_path.dentry),
		.mount = vfsmount - bpf_core_field_offset(struct mount, mnt),
		.start = PATH_TEXT_MAX - 1,
	};
	char *path;

	if (!buffer)
		return NULL;
	walk.text = buffer->text;
	walk.text[PATH_TEXT_MAX - 1] = '\0';
	bpf_loop(STEPS_MAX, step_up, &walk, 0);

	if (!walk.whole)
		walk.start -= 3;
	else if (walk.start == PATH_TEXT_MAX - 1)
		walk.start--;
	path = buffer->text + (opaque(walk.start) & (PATH_TEXT_MAX - 1));
	if (walk.whole)
		path[0] = '/';
	else
		path[0] = path[1] = path[2] = '.';
	return path;
}
