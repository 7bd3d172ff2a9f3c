/* The file of librdkafka properties that SLEET_KAFKA_CONFIG names: name=value lines and # comments. */
#ifndef SLEET_KAFKA_PROPERTIES_H
#define SLEET_KAFKA_PROPERTIES_H

#include <sleet/option.h>

typedef bool sleet_property_fn(void *context, sleet_pair property, sleet_error *err);

/* Gives each property, with the variables in its value replaced. Does nothing if no file is named. Any error
 * gains the file and line. */
bool sleet_kafka_each_property(sleet_property_fn *on_property, void *context, sleet_error *err);

#endif
