/* Lets SQLite write a database to an open file, which need have no name. */
#ifndef WEFT_EXPORT_SQLITE_DESCRIPTOR_VFS_H
#define WEFT_EXPORT_SQLITE_DESCRIPTOR_VFS_H

#include <sqlite3.h>

/*
 * As sqlite3_open_v2(). The descriptor stays the caller's. Nothing is locked, synced or journaled.
 */
int descriptor_vfs__open(int fd, sqlite3 **handle, int flags);

#endif
