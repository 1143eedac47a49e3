#include <linux/perf_event.h>

#include "harness/harness.h"
#include "record/drain/branch_records.h"

#define KERNEL_ADDRESS 0xffffffff81000000

struct batch {
	struct wire_header header;
	struct perf_branch_entry entries[WIRE_BRANCHES_MAX];
};

static size_t decode(struct batch *batch, size_t entries, struct event *events)
{
	batch->header = (struct wire_header){
		.time = 1000,
		.task = 7,
		.size = (uint16_t)(sizeof(batch->header) + entries * sizeof(*batch->entries)),
		.type = WIRE_BRANCHES,
	};
	return decode_branch_records(&batch->header, 3, events);
}

TEST(branch_records_come_oldest_first_after_a_gap)
{
	static const enum branch_kind kinds[] = { BRANCH_GAP,  BRANCH_RESUME, BRANCH_CALL,
						  BRANCH_JUMP, BRANCH_GAP,    BRANCH_RETURN };
	struct batch batch = { .entries = {
				       { .from = 0x2040,
					 .to = 0x1005,
					 .type = PERF_BR_RET,
					 .mispred = 1,
					 .cycles = 9 },
				       { .from = 0x2030, .to = 0x2038, .type = PERF_BR_UNKNOWN },
				       { .from = 0x2010, .to = 0x2020, .type = PERF_BR_COND },
				       { .from = 0x1000, .to = 0x2000, .type = PERF_BR_IND_CALL },
				       { .from = KERNEL_ADDRESS,
					 .to = 0xff0,
					 .type = PERF_BR_SYSRET },
				       { 0 },
			       } };
	struct event events[BRANCH_EVENTS_MAX];

	ASSERT_EQ(6, decode(&batch, 6, events));
	for (size_t i = 0; i < 6; i++) {
		EXPECT_EQ(kinds[i], events[i].branch.kind);
		EXPECT_EQ(EV_BRANCH, events[i].type);
		EXPECT_EQ(1000, events[i].time);
		EXPECT_EQ(7, events[i].task);
		EXPECT_EQ(3, events[i].cpu);
	}
	EXPECT_EQ(0, events[1].branch.from);
	EXPECT_EQ(0xff0, events[1].branch.to);
	EXPECT_EQ(0x1000, events[2].branch.from);
	EXPECT_EQ(0x2000, events[2].branch.to);
}

TEST(empty_and_full_branch_records)
{
	struct event events[BRANCH_EVENTS_MAX];
	struct batch batch = { 0 };

	EXPECT_EQ(1, decode(&batch, 0, events));
	for (size_t i = 0; i < WIRE_BRANCHES_MAX; i++)
		batch.entries[i] = (struct perf_branch_entry){ i + 1, 1, .type = PERF_BR_CALL };
	ASSERT_EQ(BRANCH_EVENTS_MAX, decode(&batch, WIRE_BRANCHES_MAX, events));
	EXPECT_EQ(1, events[WIRE_BRANCHES_MAX].branch.from);
}
