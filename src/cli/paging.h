/* What the commands about incidents and silences share. */
#ifndef SLEET_CLI_PAGING_H
#define SLEET_CLI_PAGING_H

#include "cli/command.h"
#include "notify/incidents.h"

#define CLI_BY_FLAG                                                                                          \
    {                                                                                                        \
        "by", "NAME", NULL, "Who does this; the user's login name by default"                                \
    }

typedef bool cli_paging_work(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text,
                             sleet_error *err);

/* Opens the topology's incidents for `work`, and prints the text that it leaves. */
bool cli_with_incidents(const cli_arguments *arguments, const sleet_topology *topology, cli_paging_work *work,
                        sleet_error *err);

/* The value of CLI_BY_FLAG. */
const char *cli_by(const cli_arguments *arguments, size_t flag);

/* Appends a table's cell: one line of text, padded to `width`, and a gap. */
void cli_cell(sleet_buf *text, sleet_str cell, size_t width);

#endif
