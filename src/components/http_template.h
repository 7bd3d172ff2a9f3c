/* Text with {{field}} placeholders, each escaped for the place where it stands. */
#ifndef SLEET_COMPONENTS_HTTP_TEMPLATE_H
#define SLEET_COMPONENTS_HTTP_TEMPLATE_H

#include <sleet/setup.h>

/* Starts zeroed. */
typedef struct sleet_template {
    sleet_buf text;  /* Without the placeholders. */
    sleet_buf slots; /* Where they stood. */
    uint64_t fields; /* A bit for each input field in use. */
} sleet_template;

/* Each reads an option into an empty template. Errors never quote the text, which may hold a secret. */
bool sleet_template_text(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err);

/* Placeholders may stand for whole values, or inside strings. */
bool sleet_template_json(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err);

/* From a mapping of names to texts. */
bool sleet_template_form(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err);

/* Placeholders may only stand in the path and the query. */
bool sleet_template_url(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                        sleet_error *err);

void sleet_template_free(sleet_template *self);

/* `values` are by input field. It only fails for a URL, with a reject, if a value would lead to another path.
 */
bool sleet_template_render(const sleet_template *self, const sleet_value *values, sleet_buf *out,
                           sleet_error *err);

#endif
