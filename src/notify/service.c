#include "notify/service.h"

const sleet_service *const sleet_services[] = {
    &sleet_sendgrid_service,
    &sleet_twilio_service,
    NULL,
};
