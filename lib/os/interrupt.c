#include "os/interrupt.h"

#include <time.h>

#include "os/system.h"

spim_status spim_interrupt_check(spim_interrupt interrupt, spim_error *err)
{
    if (interrupt.asked && interrupt.asked(interrupt.user))
        return spim_fail(err, SPIM_ERR_CANCELLED, "cancelled while reading");
    return SPIM_OK;
}

spim_status spim_interrupt_wait(spim_interrupt interrupt, double seconds, spim_error *err)
{
    const struct timespec pause = {.tv_nsec = 20000000};
    for (double end = spim_os_seconds() + seconds; spim_os_seconds() < end; nanosleep(&pause, NULL))
        SPIM_TRY(spim_interrupt_check(interrupt, err));
    return SPIM_OK;
}
