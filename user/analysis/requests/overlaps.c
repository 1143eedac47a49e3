#include "analysis/requests/overlaps.h"

#define OVERLAPS_MIN 3

#define OPENING_TRANSFERS 24
#define TLS_HELLO_MIN	  150

/* A frame of HTTP/2 with nothing in it, and that in a record of TLS 1.3 or of TLS 1.2 with GCM. */
#define BARE_FRAME	 9
#define BARE_FRAME_TLS13 31
#define BARE_FRAME_TLS12 38

/* As HTTP/2 begins, each side acknowledges the other's settings with such a frame. */
void overlaps__add_transfer(struct overlaps *overlaps, bool asks, uint32_t bytes)
{
	bool bare;

	if (!overlaps->seen_whole || overlaps->transfers == OPENING_TRANSFERS)
		return;
	if (asks && !overlaps->first_ask)
		overlaps->first_ask = bytes;
	bare = bytes == BARE_FRAME || (overlaps->first_ask >= TLS_HELLO_MIN &&
				       (bytes == BARE_FRAME_TLS13 || bytes == BARE_FRAME_TLS12));
	/* Settings that are all as usual are one too, and a server sends them unasked. */
	if (asks || !overlaps->transfers)
		overlaps->bare_ask |= bare;
	else
		overlaps->bare_answer |= bare;
	overlaps->transfers++;
}

bool overlaps__are_usual(const struct overlaps *overlaps)
{
	return (overlaps->bare_ask && overlaps->bare_answer) ||
	       (overlaps->crossings >= OVERLAPS_MIN &&
		overlaps->crossings * 50 >= overlaps->requests) ||
	       (overlaps->late_answers >= OVERLAPS_MIN &&
		overlaps->late_answers * 3 >= overlaps->requests);
}
