#include "record/target/account.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"

struct account {
	char *name;
	char *home;
	uid_t uid;
	gid_t gid;
	int group_count;
	gid_t groups[NGROUPS_MAX];
};

static const struct passwd *look_up(const char *user)
{
	uint64_t uid;

	return parse_number(user, UINT32_MAX - 1, &uid) ? getpwnam(user) : getpwuid((uid_t)uid);
}

int account__find(const char *user, struct account **account)
{
	const struct passwd *entry;
	struct account *made;

	user = *user ? user : getenv("SUDO_UID");
	if (!user)
		return log_error(
			-EINVAL,
			"--user: weft was not started by sudo. Name the user, as in --user=alice");
	entry = look_up(user);
	if (!entry)
		return log_error(-EINVAL, "--user: there is no user '%s'", user);

	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->name = strdup(entry->pw_name);
	made->home = strdup(entry->pw_dir);
	made->uid = entry->pw_uid;
	made->gid = entry->pw_gid;
	made->group_count = NGROUPS_MAX;
	if (!made->name || !made->home ||
	    getgrouplist(made->name, made->gid, made->groups, &made->group_count) < 0) {
		account__delete(made);
		return -ENOMEM;
	}
	*account = made;
	return 0;
}

void account__delete(struct account *account)
{
	if (!account)
		return;
	free(account->name);
	free(account->home);
	free(account);
}

uid_t account__uid(const struct account *account)
{
	return account->uid;
}

int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return (int)syscall(SYS_capset, &header, none);
}

int account__assume(const struct account *account)
{
	if (setgroups((size_t)account->group_count, account->groups) || setgid(account->gid) ||
	    setuid(account->uid) || drop_capabilities() || setenv("HOME", account->home, true) ||
	    setenv("USER", account->name, true) || setenv("LOGNAME", account->name, true))
		return -errno;
	return 0;
}
