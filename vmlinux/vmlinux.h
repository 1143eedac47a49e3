/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The kernel types that the BPF programs read, with only the fields that they read. libbpf finds
 * each field's place in the running kernel by its name, so order and gaps do not matter here.
 */
#ifndef WEFT_VMLINUX_H
#define WEFT_VMLINUX_H

#include <linux/types.h>
#include <stdbool.h>

#define TASK_RUNNING	     0x0000
#define TASK_INTERRUPTIBLE   0x0001
#define TASK_UNINTERRUPTIBLE 0x0002
#define TASK_STOPPED_BIT     0x0004
#define TASK_TRACED	     0x0008
#define TASK_DEAD	     0x0080
#define TASK_WAKING	     0x0200
#define TASK_NEW	     0x0800
#define TASK_NOLOAD	     0x0400
#define TASK_RTLOCK_WAIT     0x1000
#define TASK_FROZEN	     0x8000
#define TASK_KILLABLE	     0x0102

#define MAX_RT_PRIO 100

#define LCB_F_SPIN   0x01
#define LCB_F_WRITE  0x04
#define LCB_F_RT     0x08
#define LCB_F_PERCPU 0x10
#define LCB_F_MUTEX  0x20

#define BLKCG_MAX_POLS 6

#define PF_EXITING     0x00000004
#define PF_IO_WORKER   0x00000010
#define PF_USER_WORKER 0x00004000
#define PF_KTHREAD     0x00200000

/* The workers of io_uring and vhost are threads of a process, but never run its code. */
#define PF_KERNEL_ONLY (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)

#define VM_EXEC	  0x4
#define VM_SHARED 0x8

#define MAPLE_NODE_MASK	      255ULL
#define MAPLE_NODE_TYPE_SHIFT 3
#define MAPLE_NODE_TYPE_MASK  0xf

enum maple_type {
	maple_leaf_64 = 1,
	maple_arange_64 = 3,
};

#define MAX_URETPROBE_DEPTH 64

#define SIGNAL_UNKILLABLE 0x40

#define IRQ_WAKE_THREAD 2
#define SOFTIRQ_OFFSET	0x100

#define S_IFMT	 0170000
#define S_IFSOCK 0140000
#define S_IFIFO	 0010000

#define IORING_ENTER_REGISTERED_RING (1 << 4)
#define IO_RINGFD_REG_MAX	     16

#define REQ_OP_MASK 0xff

enum req_op {
	REQ_OP_READ,
	REQ_OP_WRITE,
	REQ_OP_FLUSH,
	REQ_OP_DISCARD,
};

enum pageflags {
	PG_swapbacked,
};

enum cgroup_subsys_id {
	io_cgrp_id,
	memory_cgrp_id,
	freezer_cgrp_id,
};

enum mq_rq_state {
	MQ_RQ_IDLE,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#include "arch_vmlinux.h"
#include "vmlinux_base.h"
#include "vmlinux_io.h"
#include "vmlinux_limits.h"
#include "vmlinux_net.h"

struct pid_namespace;
struct irqaction;
struct uprobe;

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct return_instance {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned long vaddr;
	struct uprobe *active_uprobe;
	unsigned long xol_vaddr;
	struct return_instance *return_instances;
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct maple_tree {
	void *ma_root;
};

struct ma_state {
	struct maple_tree *tree;
	unsigned long index;
	unsigned long last;
};

struct mm_struct {
	struct maple_tree mm_mt;
	struct uprobes_state uprobes_state;
	unsigned long task_size;
	unsigned long start_code;
	unsigned long end_code;
	unsigned long start_stack;
	unsigned long arg_start;
	unsigned long arg_end;
	unsigned long env_start;
	unsigned long env_end;
	unsigned long saved_auxv[1];
	mm_context_t context;
	struct file *exe_file;
	struct rw_semaphore mmap_lock;
	struct task_struct *owner;
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	struct mm_struct *vm_mm;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct file *vm_file;
};

struct ns_common {
	unsigned int inum;
};

struct mnt_namespace {
	struct ns_common ns;
};

struct nsproxy {
	struct mnt_namespace *mnt_ns;
};

struct rq {
	unsigned int nr_pinned;
	struct list_head cfs_tasks;
	__u64 prev_steal_time;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	__s64 runtime_remaining;
	int throttled;
	int throttle_count;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
	struct sched_entity *parent;
	struct list_head group_node;
	unsigned char sched_delayed; /* since 6.12 */
};

struct io_uring_task {
	struct file *registered_rings[IO_RINGFD_REG_MAX];
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

struct signal_struct {
	struct sigpending shared_pending;
	struct mm_struct *oom_mm;
	int nr_threads;
	unsigned int flags;
};

struct task_io_accounting {
	__u64 rchar; /* both only with CONFIG_TASK_XACCT */
	__u64 wchar;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	void *stack;
	unsigned int flags;
	int on_cpu;
	int on_rq;
	int prio;
	struct sched_entity se;
	bool throttled; /* since 6.18 */
	unsigned short migration_disabled;
	struct mm_struct *mm;
	int exit_code;
	unsigned int personality;
	unsigned int in_execve : 1;
	unsigned int in_iowait : 1;
	unsigned int in_memstall : 1;
	unsigned int frozen : 1;
	struct rt_mutex_waiter *pi_blocked_on;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	int *clear_child_tid;
	unsigned long nvcsw;
	unsigned long nivcsw;
	__u64 start_boottime;
	char comm[16];
	struct files_struct *files;
	struct io_uring_task *io_uring;
	struct nsproxy *nsproxy;
	struct signal_struct *signal;
	sigset_t blocked;
	struct sigpending pending;
	struct task_io_accounting ioac;
	unsigned long sas_ss_sp;
	unsigned long sas_ss_size;
	struct css_set *cgroups;
	void *robust_list;
	struct uprobe_task *utask;
	int softirq_disable_cnt; /* only on PREEMPT_RT */
	int pagefault_disabled;
	struct thread_struct thread;
};

struct futex_sched_data {
	void *robust_list;
};

struct task_struct___7_3 {
	struct futex_sched_data futex;
};

struct linux_binprm {
	const char *filename;
};

struct kernel_siginfo {
	int si_code;
};

struct sigaction {
	void (*sa_handler)(int signal);
};

struct k_sigaction {
	struct sigaction sa;
};

struct trace_event_raw_sys_enter {
	long id;
};

struct trace_event_raw_sys_exit {
	long ret;
};

typedef struct {
	__u64 v;
} u64_stats_t;

struct bpf_prog_stats {
	u64_stats_t misses;
};

struct bpf_prog {
	struct bpf_prog_stats *stats;
};

struct bpf_array {
	void *pptrs[1];
};

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
	__u64 seq_num;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__task_vma {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	struct vm_area_struct *vma;
};

#pragma clang attribute pop

#endif
