/* How much memory the process may still take, by the machine, its limits and its cgroups. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "os/system.h"

/* The number after `key` at the start of a line of folder/name, or `absent`. */
static uint64_t number_in_file(const char *folder, const char *name, const char *key,
                               uint64_t absent)
{
    char line[1024];
    spim_format(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file) return absent;
    uint64_t number = absent;
    while (fgets(line, sizeof line, file)) {
        if (!spim_starts_with(line, key)) continue;
        char *end;
        uint64_t parsed = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key)) number = parsed;
        break;
    }
    (void)fclose(file);
    return number;
}

static uint64_t room_under(uint64_t limit, uint64_t used)
{
    return limit - spim_size_min(limit, used);
}

typedef struct {
    const char *mount, *limit, *usage, *cache_keys[2];
} cgroup_files;

/* A batch system may set the limit on any ancestor. Cached file pages count as free. */
static uint64_t cgroup_room(const cgroup_files *files, char *group)
{
    uint64_t room = UINT64_MAX;
    for (;;) {
        char folder[1024];
        spim_format(folder, sizeof folder, "%s%s", files->mount, group);
        uint64_t used = number_in_file(folder, files->usage, "", 0);
        for (int i = 0; i < SPIM_COUNT(files->cache_keys); i++)
            used = room_under(used, number_in_file(folder, "memory.stat", files->cache_keys[i], 0));
        uint64_t limit = number_in_file(folder, files->limit, "", UINT64_MAX);
        room = spim_size_min(room, room_under(limit, used));
        char *last = strrchr(group, '/');
        if (!last) return room;
        *last = '\0';
    }
}

static uint64_t room_in_cgroups(void)
{
    static const cgroup_files version_1 = {"/sys/fs/cgroup/memory",
                                           "memory.limit_in_bytes",
                                           "memory.usage_in_bytes",
                                           {"total_inactive_file ", "total_active_file "}};
    static const cgroup_files version_2 = {
        "/sys/fs/cgroup", "memory.max", "memory.current", {"inactive_file ", "active_file "}};
    uint64_t room = UINT64_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return room;
    char line[512];
    while (fgets(line, sizeof line, file)) {
        char *group = strchr(line, '/');
        if (!group) continue;
        if (spim_starts_with(line, "0::"))
            room = spim_size_min(room, cgroup_room(&version_2, spim_trim(group)));
        else if (strstr(line, ":memory:"))
            room = spim_size_min(room, cgroup_room(&version_1, spim_trim(group)));
    }
    (void)fclose(file);
    return room;
}

uint64_t spim_os_free_memory(void)
{
    uint64_t room =
        spim_size_mul(number_in_file("/proc", "meminfo", "MemAvailable:", UINT64_MAX), 1024);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        uint64_t mapped = number_in_file("/proc/self", "status", "VmSize:", 0) * 1024;
        room = spim_size_min(room, room_under(limit.rlim_cur, mapped));
    }
    return spim_size_min(room, room_in_cgroups());
}
