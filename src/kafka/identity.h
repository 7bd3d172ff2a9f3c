/*
 * A replica's name: its host and the lowest slot that no other live replica there holds.
 *
 * A replica that restarts after a crash gets its predecessor's name. As a static group member and as a
 * transactional id, that name ends the predecessor's session and transaction at once, not after their
 * time-outs.
 */
#ifndef SLEET_KAFKA_IDENTITY_H
#define SLEET_KAFKA_IDENTITY_H

typedef struct sleet_identity {
    char name[128];
    int slot_socket;
} sleet_identity;

void sleet_identity_claim(sleet_identity *identity, const char *group);

/* For when the name turns out to be in use on another host of the same name. */
void sleet_identity_randomise(sleet_identity *identity);

void sleet_identity_release(sleet_identity *identity);

#endif
