/*
 * For any source of users but its files, the C library would load the machine's modules. Those are
 * made for the machine's own C library, and may crash this one.
 */
#include <nss.h>

__attribute__((constructor)) static void keep_to_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
