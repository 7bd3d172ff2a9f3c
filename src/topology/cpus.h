/* How many CPUs this process can keep busy. */
#ifndef SLEET_TOPOLOGY_CPUS_H
#define SLEET_TOPOLOGY_CPUS_H

#include <stddef.h>

/* The lower of its affinity mask's size and its cgroup's limit. */
size_t sleet_usable_cpus(void);

/* The tightest CPU limit, rounded up, of a cgroup (version 1 or 2) and its ancestors, or SIZE_MAX.
 * `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
size_t sleet_cgroup_cpus(const char *membership, const char *mount);

#endif
