#ifndef SLEET_EMBED_BUILDER_H
#define SLEET_EMBED_BUILDER_H

#include <sleet/builder.h>

sleet_builder *sleet_builder_copy(const sleet_builder *topology);

#endif
