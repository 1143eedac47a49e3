/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of vmlinux.h that is about files and disks. */
#ifndef WEFT_VMLINUX_IO_H
#define WEFT_VMLINUX_IO_H

struct qstr {
	__u32 len;
	__u64 hash_len;
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct hlist_node d_alias;
};

struct dentry___6_1 {
	union {
		struct hlist_node d_alias;
	} d_u;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct super_block {
	unsigned long s_magic;
};

struct address_space {
	struct inode *host;
	struct rw_semaphore invalidate_lock;
};

struct inode {
	struct rw_semaphore i_rwsem;
	struct hlist_head i_dentry;
	struct address_space i_data;
	struct super_block *i_sb;
	unsigned int i_nlink;
	unsigned short i_mode;
	unsigned long i_ino;
	long long i_size;
	struct timespec64 i_mtime;
};

struct inode___6_7 {
	struct timespec64 __i_mtime;
};

struct inode___6_11 {
	long long i_mtime_sec;
	__u32 i_mtime_nsec;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct blk_mq_ops;

struct request_queue {
	const struct blk_mq_ops *mq_ops;
	struct gendisk *disk;
	struct throtl_data *td;
};

struct gendisk {
	int major;
	int first_minor;
	struct request_queue *queue;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct blkcg {
	struct cgroup_subsys_state css;
	struct hlist_head blkg_list;
};

struct blkcg_gq {
	struct request_queue *q;
	struct hlist_node blkcg_node;
	struct blkcg_gq *parent;
	struct blkg_policy_data *pd[BLKCG_MAX_POLS];
	struct blkcg *blkcg;
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio_vec {
	struct page *bv_page;
};

struct bio {
	struct bio_vec *bi_io_vec;
	struct bio *bi_next;
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct blkcg_gq *bi_blkg;
};

struct blk_flush_queue {
	unsigned int flush_running_idx : 1;
	struct list_head flush_queue[2];
	struct request *flush_rq;
};

struct blk_mq_hw_ctx {
	struct blk_flush_queue *fq;
};

struct blk_mq_ctx {
	struct blk_mq_hw_ctx *hctxs[3]; /* the first is the default, which takes the flushes */
};

struct request {
	struct request_queue *q;
	struct blk_mq_ctx *mq_ctx;
	unsigned int cmd_flags;
	unsigned int __data_len;
	struct bio *bio;
	struct bio *biotail;
	struct list_head queuelist;
	enum mq_rq_state state;
	atomic_t ref;
	void (*end_io)(void);
};

struct request___6_4 {
	struct {
		struct list_head list;
	} flush;
};

#endif
