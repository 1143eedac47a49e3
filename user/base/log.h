/*
 * Messages for the user. They go to the sink that the program has chosen, which for weft's commands
 * is ui/messages.h. Any thread may log.
 */
#ifndef WEFT_BASE_LOG_H
#define WEFT_BASE_LOG_H

#include <stdarg.h>

#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/*
 * Says what failed and what to do about it, and returns err, a negative errno. The place that
 * knows the cause calls this; its callers only pass the code on. "%m" is the text of err.
 */
#define log_error(err, ...) log__pass(log__error(err, __VA_ARGS__))

int log__error(int err, const char *format, ...) PRINTF_LIKE(2, 3);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_info(const char *format, ...) PRINTF_LIKE(1, 2);

/* A line on how a long job is going. It takes the place of the last one, until log_status_end(). */
enum status_place {
	STATUS_IN_LINE,
	STATUS_IN_TITLE, /* another program writes to the same screen, and must find it as it left it */
};

void log_status(enum status_place place, const char *format, ...) PRINTF_LIKE(2, 3);
void log_status_end(void);

enum log_level {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_INFO,
};

/* Each is called with errno as "%m" is to show it. */
struct log_sink {
	void (*message)(enum log_level level, const char *format, va_list args);
	void (*status)(enum status_place place, const char *format, va_list args);
	void (*end_status)(void);
};

/* Only while there is one thread. Until then, messages go nowhere. Returns the sink before. */
const struct log_sink *log__use(const struct log_sink *chosen);

/* An error stays an error even if errno was not set; this also tells the compiler so. */
static inline int log__pass(int err)
{
	return err < 0 ? err : -1;
}

#endif
