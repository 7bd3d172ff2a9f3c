#include "base/metrics.h"

void sleet_metric_family(sleet_buf *page, const char *name, const char *type, const char *help)
{
    sleet_buf_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void sleet_metric_sample(sleet_buf *page, const char *name, const char *label, const char *label_value,
                         double value)
{
    sleet_buf_append_text(page, name);
    if (label) {
        sleet_buf_printf(page, "{%s=\"", label);
        for (const char *at = label_value; *at; at++) {
            if (*at == '\\' || *at == '"' || *at == '\n')
                sleet_buf_append_text(page, "\\");
            sleet_buf_append(page, *at == '\n' ? "n" : at, 1);
        }
        sleet_buf_append_text(page, "\"}");
    }
    sleet_buf_printf(page, " %.15g\n", value);
}

void sleet_metric(sleet_buf *page, const char *name, const char *type, const char *help, double value)
{
    sleet_metric_family(page, name, type, help);
    sleet_metric_sample(page, name, NULL, NULL, value);
}
