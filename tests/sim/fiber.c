#include "fiber.h"

#include <stddef.h>
#include <ucontext.h>

#include <sleet/buffer.h>

#define STACK_BYTES (256 << 10)

/* Present under AddressSanitizer only, which must be told when the stack changes. */
void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size) __attribute__((weak));
void __sanitizer_finish_switch_fiber(void *saved, const void **bottom, size_t *size) __attribute__((weak));

typedef struct place {
    ucontext_t context;
    const void *stack;
    size_t stack_bytes;
} place;

struct fiber {
    place own;
    void (*body)(void *);
    void *argument;
    bool finished;
    fiber *next_idle;
};

static place caller;
static fiber *running;
static fiber *idle;

static void arrive(void *saved)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, running ? &caller.stack : NULL,
                                        running ? &caller.stack_bytes : NULL);
}

static void jump(place *from, const place *to)
{
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_bytes);
    swapcontext(&from->context, &to->context);
    arrive(saved);
}

static void serve(void)
{
    arrive(NULL);
    for (fiber *self = running;; fiber_yield()) {
        self->body(self->argument);
        self->finished = true;
    }
}

static void make_context(fiber *self)
{
    getcontext(&self->own.context);
    self->own.stack = self->own.context.uc_stack.ss_sp = sleet_alloc(STACK_BYTES, 1);
    self->own.stack_bytes = self->own.context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&self->own.context, serve, 0);
    /* Or the sanitizer would forget the whole stack's red zones at every switch. */
    self->own.context.uc_stack = (stack_t){0};
}

fiber *fiber_new(void (*body)(void *), void *argument)
{
    fiber *self = idle;
    if (self) {
        idle = self->next_idle;
    } else {
        self = sleet_alloc(1, sizeof *self);
        make_context(self);
    }
    self->finished = false;
    self->body = body;
    self->argument = argument;
    return self;
}

bool fiber_resume(fiber *self)
{
    running = self;
    jump(&caller, &self->own);
    if (!self->finished)
        return true;
    self->next_idle = idle;
    idle = self;
    return false;
}

bool fiber_yield(void)
{
    fiber *self = running;
    if (!self)
        return false;
    running = NULL;
    jump(&self->own, &caller);
    return true;
}
