/* Asks the group's coordinator who owns what. */
#include <stdlib.h>

#include "base/wire.h"
#include "kafka/admin.h"

static uint32_t get_big_endian(wire_reader *reader, size_t size)
{
    uint32_t value = 0;
    sleet_str bytes = wire_get_bytes(reader, size);
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (unsigned char)bytes.data[i];
    return value;
}

/* The consumer protocol's assignment: a version, then topics with their partitions. */
static void note_assignment(const struct rd_kafka_group_member_info *member, const sleet_graph *graph,
                            const sleet_offset *shards, char **owners, int32_t count)
{
    wire_reader reader =
        wire_read((sleet_str){member->member_assignment, (size_t)member->member_assignment_size});
    get_big_endian(&reader, 2);
    for (uint32_t topics = get_big_endian(&reader, 4); topics && !reader.failed; topics--) {
        size_t input = sleet_input_named(graph, wire_get_bytes(&reader, get_big_endian(&reader, 2)));
        for (uint32_t left = get_big_endian(&reader, 4); left && !reader.failed; left--) {
            uint32_t partition = get_big_endian(&reader, 4);
            for (int32_t i = 0; i < count && !reader.failed; i++)
                if (sleet_shard_input(graph, shards[i].partition) == input &&
                    (uint32_t)sleet_shard_partition(graph, shards[i].partition) == partition && !owners[i])
                    owners[i] = sleet_format("%s", member->client_id);
        }
    }
}

bool sleet_admin_owners(rd_kafka_t *admin, const sleet_topology *topology, const sleet_offset *shards,
                        char **owners, int32_t count, size_t *member_count, sleet_error *err)
{
    const struct rd_kafka_group_list *list = NULL;
    bool ok = sleet_kafka_ok(rd_kafka_list_groups(admin, topology->name, &list, SLEET_KAFKA_TIMEOUT_MS),
                             "describe the group", err);
    *member_count = 0;
    for (int i = 0; ok && i < list->group_cnt; i++) {
        const struct rd_kafka_group_info *group = &list->groups[i];
        ok = sleet_kafka_ok(group->err, "describe the group", err);
        *member_count += (size_t)group->member_cnt;
        for (int member = 0; member < group->member_cnt; member++)
            note_assignment(&group->members[member], &topology->graph, shards, owners, count);
    }
    if (list)
        rd_kafka_group_list_destroy(list);
    return ok;
}
