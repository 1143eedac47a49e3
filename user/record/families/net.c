/* Sockets. The programs of the syscalls do all but the retransmits. */
#include "record/family.h"
#include "weft.skel.h"

static const struct feature feature_sockets = {
	.name = "sockets",
	.tracepoints = { "sys_enter", "sys_exit" },
	.families = FAMILY_NET,
	.carries = FAMILY_NET,
	.without = "sockets and requests are not seen",
};

static const struct feature feature_retransmits = {
	.name = "retransmits",
	.tracepoints = { "tcp_retransmit_skb" },
	.families = FAMILY_NET,
	.without = "retransmits are not seen",
};

static const struct feature *const features[] = { &feature_sockets, &feature_retransmits, NULL };

static void select_programs(const struct probes *probes)
{
	if (probes__use(probes, &feature_sockets))
		bpf_map__set_max_entries(probes->bpf->maps.socket_slots, SOCKET_SLOTS);
}

const struct record_family net_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE },
	.select = select_programs,
};
