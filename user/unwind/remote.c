#include "unwind/remote.h"

#include <libunwind.h>
#include <stdlib.h>

struct remote_space {
	unw_addr_space_t handle;
};

void remote_space__delete(struct remote_space *remote)
{
	if (!remote)
		return;
	unw_destroy_addr_space(remote->handle);
	free(remote);
}

void remote_space__flush(struct remote_space *remote)
{
	if (remote)
		unw_flush_cache(remote->handle, 0, 0);
}
