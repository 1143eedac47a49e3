/* A wakeup by the softirq that receives a packet, and whether the task beneath it has sent that. */
#include "unit/scene.h"

/* The sender's call raises the softirq at 110. At 150 that wakes the reader, who waits from 100. */
static const char *causes_of_reader(int call_ends)
{
	struct story *s = scene__new(ARGV("reader", "sender"), 0);

	story__switch(s, scene__time(100), 0, 1, TASK_IDLE(0), SCHED_SLEEP);
	story__enter(s, scene__time(105), 1, 2, MODE_SYSCALL, SCENE_WRITE);
	scene__event(s, 2, 110, EV_SOFTIRQ_RAISE, .irq.number = SOFTIRQ_NET_RX);
	if (call_ends < 149)
		story__leave(s, scene__time(call_ends), 1, 2, MODE_SYSCALL, SCENE_WRITE);
	story__enter(s, scene__time(149), 1, 2, MODE_SOFTIRQ, SOFTIRQ_NET_RX);
	scene__event(s, 2, 150, EV_WAKING,
		     .waking = { 1, .number = SOFTIRQ_NET_RX, .context = CONTEXT_SOFTIRQ });
	story__leave(s, scene__time(151), 1, 2, MODE_SOFTIRQ, SOFTIRQ_NET_RX);
	story__switch(s, scene__time(152), 0, TASK_IDLE(0), 1, SCHED_RUNNABLE);
	if (call_ends > 149)
		story__leave(s, scene__time(call_ends), 1, 2, MODE_SYSCALL, SCENE_WRITE);
	scene__write(s, "weft.data");
	return scene__causes("1", "100ms", "150ms");
}

TEST(a_send_wakes_its_reader_however_long_the_cpu_is_held_up)
{
	EXPECT_CONTAINS("sender work 49 inferred", causes_of_reader(155));
}

TEST(a_packet_that_comes_long_after_a_send_is_the_networks)
{
	EXPECT_STREQ("reader network 50", causes_of_reader(120));
}
