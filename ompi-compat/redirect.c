/* For LD_AUDIT: when a program asks for a library by a name that this file's folder has, it gets that one.
 * Unlike LD_LIBRARY_PATH this comes before an RPATH, and unlike LD_PRELOAD it keeps profiling tools first.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

unsigned int la_version(unsigned int version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int stage) {
    static char ours[PATH_MAX]; /* The loader holds its lock, and copies the answer. */
    Dl_info self;
    (void)cookie;
    if (stage != LA_SER_ORIG || strchr(name, '/') || !dladdr(ours, &self)) return (char *)name;
    int folder = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
    int fits = snprintf(ours, sizeof ours, "%.*s/%s", folder, self.dli_fname, name) < PATH_MAX;
    return fits && access(ours, R_OK) == 0 ? ours : (char *)name;
}
