// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A socket's kind, its role and its addresses. */
#include "core/task.h"
#include "families/net/net.h"

#include <bpf/bpf_endian.h>

#define AF_UNIX	    1
#define AF_INET	    2
#define AF_INET6    10
#define SOCK_STREAM 1
#define IPPROTO_TCP 6
#define TCP_LISTEN  10

_Static_assert(ADDRESS_SIZE == TITLE_SIZE, "an address is a short string");

static __always_inline const struct unix_address *unix_address_of(const void *sock)
{
	return BPF_CORE_READ((const struct unix_sock *)sock, addr);
}

static __always_inline const struct sock *unix_peer_of(const struct sock *sock)
{
	return BPF_CORE_READ((const struct unix_sock *)sock, peer);
}

/* The two ends of a socketpair() have no address, and neither is the server. */
static __always_inline enum socket_kind kind_of(const struct sock *sock)
{
	const __u16 family = BPF_CORE_READ(sock, __sk_common.skc_family);

	if (BPF_CORE_READ(sock, sk_type) != SOCK_STREAM)
		return SOCKET_OTHER;
	if (family == AF_INET || family == AF_INET6)
		return BPF_CORE_READ(sock, sk_protocol) == IPPROTO_TCP ? SOCKET_TCP : SOCKET_OTHER;
	if (family != AF_UNIX || !bpf_core_type_exists(struct unix_sock))
		return SOCKET_OTHER;
	return unix_address_of(sock) || unix_address_of(unix_peer_of(sock)) ? SOCKET_UNIX :
									      SOCKET_OTHER;
}

/* An accepted socket is a copy of its listener: with its backlog's limit, or with its address. */
static __always_inline enum socket_role role_of(const struct sock *sock, enum socket_kind kind)
{
	const struct unix_address *own;

	if (kind == SOCKET_TCP)
		return BPF_CORE_READ(sock, sk_max_ack_backlog) ? SOCKET_SERVER : SOCKET_CLIENT;
	if (!bpf_core_type_exists(struct unix_sock))
		return SOCKET_CLIENT;
	own = unix_address_of(sock);
	if (!own || !unix_address_of(unix_peer_of(sock)))
		return own ? SOCKET_SERVER : SOCKET_CLIENT;
	return BPF_CORE_READ(own, refcnt.refs.counter) > 1 ? SOCKET_SERVER : SOCKET_CLIENT;
}

/* An abstract name begins with a NUL, which is written as @. */
static __always_inline void print_path(const struct sock *sock, union short_string *text)
{
	const struct unix_address *address;
	const char *path;
	__u64 size;

	if (!bpf_core_type_exists(struct unix_sock))
		return;
	address = unix_address_of(sock);
	if (!address)
		return;
	path = (const char *)address + bpf_core_type_size(struct unix_address) + sizeof(__u16);
	if (bpf_probe_read_kernel_str(text->text, ADDRESS_SIZE, path) > 1)
		return;
	size = opaque((__u64)BPF_CORE_READ(address, len) - sizeof(__u16));
	bpf_probe_read_kernel(text->text, size < ADDRESS_SIZE ? size : ADDRESS_SIZE - 1, path);
	text->text[0] = '@';
}

static __always_inline void print_address(const struct sock_common *sock, bool of_peer,
					  union short_string *text)
{
	const __u32 port = of_peer ? bpf_ntohs(BPF_CORE_READ(sock, skc_dport)) :
				     BPF_CORE_READ(sock, skc_num);

	if (BPF_CORE_READ(sock, skc_family) == AF_INET6 &&
	    bpf_core_field_exists(sock->skc_v6_daddr)) {
		const struct in6_addr *long_one = of_peer ? &sock->skc_v6_daddr :
							    &sock->skc_v6_rcv_saddr;
		__u32 words[3];

		bpf_probe_read_kernel(words, sizeof(words), long_one);
		/* Any other stands for an address of IPv4. */
		if (words[0] || words[1] || words[2] != bpf_htonl(0xffff)) {
			BPF_SNPRINTF(text->text, ADDRESS_SIZE, "[%pI6]:%u", long_one, port);
			return;
		}
	}
	BPF_SNPRINTF(text->text, ADDRESS_SIZE, "%pI4:%u",
		     of_peer ? &sock->skc_daddr : &sock->skc_rcv_saddr, port);
}

/* The text is all zeros before. */
__noinline int socket__print(__u64 address, __u32 of_peer, union short_string *text)
{
	const struct sock *sock = (const struct sock *)address;

	if (!text)
		return 0;
	if (BPF_CORE_READ(sock, __sk_common.skc_family) != AF_UNIX)
		print_address(&sock->__sk_common, of_peer, text);
	else if (bpf_core_type_exists(struct unix_sock))
		print_path(of_peer ? unix_peer_of(sock) : sock, text);
	return 0;
}

/* A syscall's program is the only user, and is not preempted. */
struct description {
	struct wire_header header;
	struct ev_socket payload;
	char text[2 * ADDRESS_SIZE];
	union short_string address;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct description);
} descriptions SEC(".maps");

/* Returns the size of the text with it. */
static __always_inline __u64 add_address(struct description *record, __u64 sock, bool of_peer,
					 __u64 used)
{
	__builtin_memset(&record->address, 0, sizeof(record->address));
	socket__print(sock, of_peer, &record->address);
	used = opaque(used);
	if (used > ADDRESS_SIZE)
		return used;
	return used +
	       bpf_probe_read_kernel_str(record->text + used, ADDRESS_SIZE, record->address.text);
}

__noinline int socket__describe(__u64 address, __u32 socket, __u64 now)
{
	struct description *record = bpf_map_lookup_elem(&descriptions, &(__u32){ 0 });
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	const struct sock *sock = (const struct sock *)address;
	struct socket_slot *slot = socket__slot(socket);
	__u64 size;

	if (!record || !cpu || !slot)
		return 0;
	if (slot->socket != socket)
		__builtin_memset(slot, 0, sizeof(*slot));
	slot->sock = address;
	slot->socket = socket;
	slot->process = bpf_get_current_task_btf()->tgid;
	slot->kind = kind_of(sock);
	if (!slot->kind)
		return 0;
	slot->role = role_of(sock, slot->kind);

	record->payload.socket = socket;
	record->payload.peer = 0;
	if (slot->kind == SOCKET_UNIX && bpf_core_type_exists(struct unix_sock))
		record->payload.peer = socket__number(unix_peer_of(sock));
	record->payload.network = BPF_CORE_READ(sock, __sk_common.skc_net.net, net_cookie);
	record->payload.kind = slot->kind;
	record->payload.role = slot->role;
	size = add_address(record, address, true, add_address(record, address, false, 0));
	size = opaque(size);
	if (size > sizeof(record->text))
		return 0;
	size += offsetof(struct description, text);
	record->header = (struct wire_header){ now, cpu->task, size, EV_SOCKET };
	ring__send(cpu, &record->header, size, LOSS_MODE);
	return 0;
}

__noinline __u32 socket__endpoint(__u64 inode_address)
{
	const struct inode *inode = (const struct inode *)inode_address;
	const __u32 socket = QUICK_READ(inode, i_ino);
	struct socket_slot *slot = socket__slot(socket);
	union short_string text = { 0 };
	const struct sock *sock;
	enum socket_kind kind;
	__u32 number;

	if (!slot || (slot->socket == socket && slot->endpoint))
		return slot ? slot->endpoint : 0;
	/* Nothing describes the sockets of a light recording, so their first wait takes the slot. */
	if (is_light() && slot->socket == socket)
		return 0;
	if (is_light())
		*slot = (struct socket_slot){ .socket = socket };
	sock = socket__sock(inode);
	kind = kind_of(sock);
	if (!kind)
		return 0;
	socket__print((__u64)sock,
		      BPF_CORE_READ(sock, __sk_common.skc_state) != TCP_LISTEN &&
			      role_of(sock, kind) == SOCKET_CLIENT,
		      &text);
	number = names__of_string(&text);
	if (slot->socket == socket)
		slot->endpoint = number;
	return number;
}
