/* Coroutines, so that the scheduler alone decides who runs while a call blocks. */
#ifndef SLEET_SIM_FIBER_H
#define SLEET_SIM_FIBER_H

#include <stdbool.h>

typedef struct fiber fiber;

/* Nothing runs until the first resume. */
fiber *fiber_new(void (*body)(void *), void *argument);

/* Returns false once the body has returned, and the fiber is then gone. */
bool fiber_resume(fiber *self);

/* Returns to whoever resumed this fiber. False at once when called outside any. */
bool fiber_yield(void);

#endif
