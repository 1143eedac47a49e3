#include "query/open_capture.h"

int open_capture__open(struct open_capture *capture, const char *path, enum capture_check check)
{
	struct capture_reader *reader;
	const int err = check == CHECK_WHOLE ? capture_reader__open(path, &reader) :
					       capture_reader__open_lazily(path, &reader);

	if (err)
		return err;
	*capture = (struct open_capture){
		.path = path,
		.info = capture_reader__info(reader),
		.arch = arch__named(capture_reader__info(reader)->arch),
		.totals = capture_reader__totals(reader),
		.names = capture_reader__names(reader),
		.reader = reader,
	};
	return 0;
}

void open_capture__close(struct open_capture *capture)
{
	capture_reader__close(capture->reader);
	capture->reader = NULL;
}

size_t open_capture__checkpoints(const struct open_capture *capture)
{
	return capture_reader__checkpoints(capture->reader);
}

uint64_t open_capture__checkpoint_time(const struct open_capture *capture, size_t index)
{
	return capture_reader__checkpoint_time(capture->reader, index);
}

size_t open_capture__checkpoints_until(const struct open_capture *capture, uint64_t time_ns)
{
	size_t low = 0, high = open_capture__checkpoints(capture);

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (open_capture__checkpoint_time(capture, middle) <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
