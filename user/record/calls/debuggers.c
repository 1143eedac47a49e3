#include "record/calls/debuggers.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "record/target/proc.h"

/* By its inode alone: on overlayfs and btrfs, the maps give another device than stat does. */
static bool maps_file(pid_t pid, int file_fd)
{
	FILE *maps = proc__open(pid, "maps");
	bool found = !maps && errno == EACCES;
	char *line = NULL, inode[24];
	struct stat file;
	size_t room;

	if (!maps)
		return found;
	found = fstat(file_fd, &file);
	while (!found && getline(&line, &room, maps) > 0) {
		found = sscanf(line, "%*s %*s %*s %*s %23s", inode) == 1 &&
			strtoull(inode, NULL, 10) == file.st_ino;
	}
	free(line);
	fclose(maps);
	return found;
}

static bool is_strace(pid_t pid)
{
	FILE *comm = proc__open(pid, "comm");
	char name[32] = "";

	if (!comm)
		return false;
	if (!fgets(name, sizeof(name), comm))
		name[0] = '\0';
	fclose(comm);
	return !strcmp(name, "strace\n");
}

bool debuggers__check(pid_t pid, int file_fd, struct debugging *found)
{
	*found = (struct debugging){ pid, proc__status_id(pid, "TracerPid:") };
	return found->debugger && !is_strace(found->debugger) && maps_file(pid, file_fd);
}

bool debuggers__search(int file_fd, struct debugging *found)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	bool any = false;

	while (processes && !any && (entry = readdir(processes))) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		any = pid && debuggers__check(pid, file_fd, found);
	}
	if (processes)
		closedir(processes);
	return any;
}
