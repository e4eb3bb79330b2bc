/* Playback, turning and the preview of keyframes. Each waits for its last picture, so a slow disk
 * or device slows it down and drops no time point. */
#include "session/camera.h"
#include "session/keyframes.h"

static const double degrees_per_second = 30, longest_turn = 0.2, turns_per_second = 60;

bool motion_is_on(const session *s)
{
    return s->playing || s->spinning || s->previewing;
}

void motion_stop(session *s)
{
    s->playing = s->spinning = s->previewing = false;
}

void motion_toggle_play(session *s)
{
    s->playing = !s->playing && s->facts.times > 1;
    s->previewing = false;
}

void motion_toggle_spin(session *s)
{
    s->spinning = !s->spinning;
    s->previewing = false;
    s->last_turn = seconds_now();
}

void motion_step_time(session *s, int steps)
{
    double times = (double)s->facts.times;
    s->time_step = steps;
    double time = fmod(option_number(s->doc.scene, "time") + steps + times, times);
    session_set_numbers(s, "time", &time, 1);
}

static double play(session *s, double now)
{
    double due = s->last_play + 1 / s->fps;
    if (now < due) return due;
    /* Or a slow filter would show only the middle of each time point. */
    if (panes_await_filters(s) && !s->stopped) return INFINITY;
    s->last_play = now - due < 1 / s->fps ? due : now;
    motion_step_time(s, 1);
    return INFINITY;
}

static double turn(session *s, double now)
{
    double due = s->last_turn + 1 / turns_per_second, elapsed = now - s->last_turn;
    if (now < due) return due;
    s->last_turn = now;
    if (s->previewing)
        keyframes_advance(s, elapsed);
    else
        camera_turn(s, degrees_per_second * fmin(elapsed, longest_turn), 0);
    return now + 1 / turns_per_second;
}

double motion_step(session *s)
{
    if (!motion_is_on(s) || !session_knows_data(s) || !panes_are_current(s)) return INFINITY;
    s->playing &= s->facts.times > 1;
    double now = seconds_now(), next = s->playing ? play(s, now) : INFINITY;
    return s->spinning || s->previewing ? fmin(next, turn(s, now)) : next;
}
