#include "kafka/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/hash.h"

#define SLOTS 256

static void set_name(sleet_identity *identity, uint64_t number)
{
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    snprintf(identity->name, sizeof identity->name, "%s-%" PRIu64, host, number);
}

void sleet_identity_randomise(sleet_identity *identity)
{
    set_name(identity, sleet_random());
}

/* An abstract socket's name is a lock that needs no file system and ends with its process. */
void sleet_identity_claim(sleet_identity *identity, const char *group)
{
    identity->slot_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (unsigned slot = 0; identity->slot_socket >= 0 && slot < SLOTS; slot++) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "sleet-%" PRIx64 "-%u",
                 sleet_hash(sleet_str_of(group), 0), slot);
        if (bind(identity->slot_socket, (struct sockaddr *)&address, sizeof address) == 0) {
            set_name(identity, slot);
            return;
        }
    }
    sleet_identity_randomise(identity);
}

void sleet_identity_release(sleet_identity *identity)
{
    if (identity->slot_socket >= 0)
        close(identity->slot_socket);
}
