/* Messages for the user, on stderr. */
#ifndef WEFT_BASE_LOG_H
#define WEFT_BASE_LOG_H

#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/*
 * Says what failed and what to do about it, and returns err, a negative errno. The place that
 * knows the cause calls this; its callers only pass the code on. "%m" is the text of err.
 */
#define log_error(err, ...) log__pass(log__error(err, __VA_ARGS__))

int log__error(int err, const char *format, ...) PRINTF_LIKE(2, 3);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_info(const char *format, ...) PRINTF_LIKE(1, 2);

/* An error stays an error even if errno was not set; this also tells the compiler so. */
static inline int log__pass(int err)
{
	return err < 0 ? err : -1;
}

#endif
