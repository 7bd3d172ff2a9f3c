/* Stands between the engine and its own forward_admit, which the build renames in this program alone. */
#include "engine/internal.h"
#include "sim.h"

bool intact_forward_admit(sleet_input *input, sleet_error *err);

bool forwarding_ignores_marks;

bool forward_admit(sleet_input *input, sleet_error *err)
{
    bool ok = intact_forward_admit(input, err);
    if (forwarding_ignores_marks)
        input->applied = (sleet_mark){0};
    return ok;
}
