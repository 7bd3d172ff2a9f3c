#include "cli/help.h"

#include <stdlib.h>

#define PURPOSE "exact stream processor for cold-chain monitoring, on Kafka and Redis"
#define EXIT_STATUS "0 done, 1 failed, 2 wrong usage or configuration"

static char *usage_of(const cli_command *command)
{
    sleet_buf usage = {0};
    sleet_buf_printf(&usage, "sleet %s", command->name);
    for (size_t i = 0; i < CLI_OPERANDS_MAX && command->operands[i]; i++)
        sleet_buf_printf(&usage, " %s", command->operands[i]);
    sleet_buf_printf(&usage, "%s", cli_flag_count(command) ? " [OPTIONS]" : "");
    return usage.data;
}

static void print_flags(const cli_command *command, void (*print)(const char *usage, const char *help))
{
    for (size_t i = 0; i < cli_flag_count(command); i++) {
        const cli_flag *flag = &command->flags[i];
        char *usage = sleet_format("--%s %s", flag->name, flag->value_name ? flag->value_name : "");
        char *help = flag->default_text ? sleet_format("%s (default %s)", flag->help, flag->default_text)
                                        : sleet_format("%s", flag->help);
        print(usage, help);
        free(help);
        free(usage);
    }
}

void cli_print_overview(FILE *to)
{
    fprintf(to, "Usage: sleet COMMAND [ARGUMENTS]\n\nAn " PURPOSE ".\n\nCommands:\n");
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(to, "  %-12s %s\n", (*command)->name, (*command)->summary);
    fprintf(to, "\n`sleet COMMAND --help` says more, and `sleet --version` gives the version.\n"
                "Exit status: " EXIT_STATUS ".\n");
}

static void print_help_row(const char *usage, const char *help)
{
    printf("  %-22s %s\n", usage, help);
}

void cli_print_help(const cli_command *command)
{
    char *usage = usage_of(command);
    printf("Usage: %s\n\n%s.\n\n%s\n\nOptions:\n", usage, command->summary, command->details);
    free(usage);
    print_flags(command, print_help_row);
    print_help_row("-h, --help", "Show this help");
}

/* Prints a roff request and then text, whose paragraphs and indented lines stay as they are. */
static void print_roff(const char *request, const char *text)
{
    static const char *const escapes[] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['"'] = "\\(dq", ['.'] = "\\&."};
    fputs(request, stdout);
    for (const char *at = text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\n' && at[1] == '\n')
            fputs("\n.PP", stdout);
        else if (byte < SLEET_COUNT(escapes) && escapes[byte])
            fputs(escapes[byte], stdout);
        else
            putchar(byte);
    }
    putchar('\n');
}

static void print_manual_row(const char *usage, const char *help)
{
    print_roff(".TP\n.B ", usage);
    print_roff("", help);
}

void cli_print_manual(void)
{
    puts(".\\\" -*- coding: UTF-8 -*-\n.TH SLEET 1 \"\" \"sleet " SLEET_VERSION "\"\n.nh\n.ad l");
    print_roff(".SH NAME\n", "sleet - " PURPOSE);
    print_roff(".SH SYNOPSIS\n", "sleet COMMAND [ARGUMENTS]");
    print_roff(
        ".SH DESCRIPTION\n",
        "A TOPOLOGY is a YAML file of spouts and bolts, or the name of a shipped one, such as temperature.\n"
        "Data goes to standard output, and logs to standard error.");
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        char *usage = usage_of(*command);
        char *text = sleet_format("%s.\n\n%s", (*command)->summary, (*command)->details);
        print_roff(".SS ", usage);
        print_roff("", text);
        print_flags(*command, print_manual_row);
        free(text);
        free(usage);
    }
    print_roff(".SH ENVIRONMENT\n",
               "A topology file names the variables that it reads. These are the main ones.");
    print_manual_row("SLEET_BROKERS", "Kafka's bootstrap servers");
    print_manual_row("SLEET_REDIS_URL", "Where state is kept");
    print_manual_row("SLEET_RULES", "The file of temperature limits");
    print_manual_row("SLEET_LOG_FORMAT", "text, or json for one object a line");
    print_roff(".SH EXIT STATUS\n", EXIT_STATUS ".");
    print_roff(".SH SEE ALSO\n",
               "The full manual is in share/doc/sleet, and the shipped topologies are in share/sleet.");
}
