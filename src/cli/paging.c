#include "cli/paging.h"

#include <pwd.h>
#include <unistd.h>

#define PATIENCE_MS 6000

bool cli_with_incidents(const cli_arguments *arguments, const sleet_topology *topology, cli_paging_work *work,
                        sleet_error *err)
{
    if (!cli_require_servers(topology, err))
        return false;
    sleet_incidents *incidents = sleet_incidents_new(topology, PATIENCE_MS, err);
    sleet_buf text = {0};
    bool ok = incidents && work(arguments, incidents, &text, err) && cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    sleet_incidents_free(incidents);
    return ok;
}

const char *cli_by(const cli_arguments *arguments, size_t flag)
{
    if (arguments->values[flag])
        return arguments->values[flag];
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_name : "unknown";
}

void cli_cell(sleet_buf *text, sleet_str cell, size_t width)
{
    size_t start = text->len;
    sleet_append_line(text, cell, SLEET_ALERT_TEXT_BYTES_MAX);
    size_t characters = 0;
    for (size_t i = start; i < text->len; i++)
        characters += (text->data[i] & 0xc0) != 0x80;
    sleet_buf_printf(text, "%*s  ", (int)(characters < width ? width - characters : 0), "");
}
