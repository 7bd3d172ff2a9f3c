#include "topology/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sleet/buffer.h>

/* The number at `position` on a file's first line, or 0 when there is none. */
static long long read_number(const char *folder, const char *name, int position)
{
    char line[64] = "";
    char *path = sleet_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; at && i <= position; i++)
        number = strtoll(at, &at, 10);
    return number;
}

static size_t folder_limit(const char *folder, bool version_2)
{
    long long quota = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    long long period = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    return quota > 0 && period > 0 ? (size_t)((quota - 1) / period + 1) : SIZE_MAX;
}

static size_t lower_to_group(size_t cpus, const char *mount, const char *group, bool version_2)
{
    char *folder = sleet_format("%s%s%s/", mount, version_2 ? "" : "/cpu", group);
    char *below_mount = folder + strlen(mount);
    for (char *slash = strrchr(below_mount, '/'); slash; slash = strrchr(below_mount, '/')) {
        *slash = '\0';
        size_t limit = folder_limit(folder, version_2);
        cpus = limit < cpus ? limit : cpus;
    }
    free(folder);
    return cpus;
}

static bool lists_cpu(char *controllers)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    }
    return false;
}

size_t sleet_cgroup_cpus(const char *membership, const char *mount)
{
    size_t cpus = SIZE_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return cpus;
    /* Lines read "ID:CONTROLLERS:GROUP", with no controllers in version 2. */
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!controllers || !group)
            continue;
        bool version_2 = !controllers[0];
        if (version_2 || lists_cpu(controllers))
            cpus = lower_to_group(cpus, mount, group, version_2);
    }
    fclose(file);
    return cpus;
}

size_t sleet_usable_cpus(void)
{
    cpu_set_t mask;
    long cpus =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    size_t allowed = cpus > 0 ? (size_t)cpus : 1;
    size_t limit = sleet_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return limit < allowed ? limit : allowed;
}
