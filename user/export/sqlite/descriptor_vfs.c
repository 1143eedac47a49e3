#include "export/sqlite/descriptor_vfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"

#define VFS_NAME "weft-descriptor"

struct descriptor_file {
	sqlite3_file base;
	int fd;
};

static int fd_of(sqlite3_file *file)
{
	return ((struct descriptor_file *)file)->fd;
}

static int read_at(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
	const ssize_t got = pread(fd_of(file), data, (size_t)size, offset);

	if (got < 0)
		return SQLITE_IOERR_READ;
	memset((char *)data + got, 0, (size_t)(size - got));
	return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_at(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	const ssize_t written = pwrite(fd_of(file), data, (size_t)size, offset);

	if (written == size)
		return SQLITE_OK;
	return written >= 0 || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int cut(sqlite3_file *file, sqlite3_int64 size)
{
	return ftruncate(fd_of(file), size) ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

static int measure(sqlite3_file *file, sqlite3_int64 *size)
{
	struct stat status;

	if (fstat(fd_of(file), &status))
		return SQLITE_IOERR_FSTAT;
	*size = status.st_size;
	return SQLITE_OK;
}

static int nothing(sqlite3_file *file UNUSED)
{
	return 0;
}

static int nothing_at_level(sqlite3_file *file UNUSED, int level UNUSED)
{
	return SQLITE_OK;
}

static int is_reserved(sqlite3_file *file UNUSED, int *reserved)
{
	*reserved = 0;
	return SQLITE_OK;
}

static int control(sqlite3_file *file UNUSED, int operation UNUSED, void *argument UNUSED)
{
	return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
	.iVersion = 1,
	.xClose = nothing,
	.xRead = read_at,
	.xWrite = write_at,
	.xTruncate = cut,
	.xSync = nothing_at_level,
	.xFileSize = measure,
	.xLock = nothing_at_level,
	.xUnlock = nothing_at_level,
	.xCheckReservedLock = is_reserved,
	.xFileControl = control,
	.xSectorSize = nothing,
	.xDeviceCharacteristics = nothing,
};

/* The database's name is the descriptor's number. Temporary files, as for a sort, have none. */
static int open_file(sqlite3_vfs *vfs UNUSED, const char *name, sqlite3_file *file, int flags,
		     int *granted)
{
	sqlite3_vfs *usual = sqlite3_vfs_find(NULL);

	if (!name)
		return usual->xOpen(usual, name, file, flags, granted);
	file->pMethods = NULL;
	if (!(flags & SQLITE_OPEN_MAIN_DB))
		return SQLITE_CANTOPEN;
	*(struct descriptor_file *)file = (struct descriptor_file){ { &methods },
								    (int)strtol(name, NULL, 10) };
	if (granted)
		*granted = flags;
	return SQLITE_OK;
}

static int exists(sqlite3_vfs *vfs UNUSED, const char *name UNUSED, int flags UNUSED, int *found)
{
	*found = 0;
	return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs UNUSED, const char *name, int size, char *full)
{
	snprintf(full, (size_t)size, "%s", name);
	return SQLITE_OK;
}

int descriptor_vfs__open(int fd, sqlite3 **handle, int flags)
{
	/* SQLite links it into a list of its own, for good. */
	static sqlite3_vfs vfs;
	const sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
	char name[16];

	if (usual && !vfs.zName) {
		vfs = *usual;
		vfs.zName = VFS_NAME;
		vfs.xOpen = open_file;
		vfs.xAccess = exists;
		vfs.xFullPathname = keep_name;
		sqlite3_vfs_register(&vfs, 0);
	}
	snprintf(name, sizeof(name), "%d", fd);
	return sqlite3_open_v2(name, handle, flags, VFS_NAME);
}
