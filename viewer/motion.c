/* Playback, turning and the preview of keyframes. Each waits for its last picture, so a slow disk
 * or device slows it down and drops no time point. */
#include "camera.h"
#include "keyframes.h"

static const double degrees_per_second = 30, longest_turn = 0.2, turns_per_second = 60;

bool motion_is_on(const app *a)
{
    return a->playing || a->spinning || a->previewing;
}

void motion_stop(app *a)
{
    a->playing = a->spinning = a->previewing = false;
}

void motion_toggle_play(app *a)
{
    a->playing = !a->playing && a->facts.times > 1;
    a->previewing = false;
}

void motion_toggle_spin(app *a)
{
    a->spinning = !a->spinning;
    a->previewing = false;
    a->last_turn = seconds_now();
}

void motion_step_time(app *a, int steps)
{
    double times = (double)a->facts.times;
    a->time_step = steps;
    double time = fmod(option_number(a->doc.scene, "time") + steps + times, times);
    app_set_numbers(a, "time", &time, 1);
}

static double play(app *a, double now)
{
    double due = a->last_play + 1 / a->fps;
    if (now < due) return due;
    a->last_play = now - due < 1 / a->fps ? due : now;
    motion_step_time(a, 1);
    return INFINITY;
}

static double turn(app *a, double now)
{
    double due = a->last_turn + 1 / turns_per_second, elapsed = now - a->last_turn;
    if (now < due) return due;
    a->last_turn = now;
    if (a->previewing)
        keyframes_advance(a, elapsed);
    else
        camera_turn(a, degrees_per_second * fmin(elapsed, longest_turn), 0);
    return now + 1 / turns_per_second;
}

double motion_step(app *a)
{
    if (!motion_is_on(a) || !app_knows_data(a) || !panes_are_current(a)) return INFINITY;
    a->playing &= a->facts.times > 1;
    double now = seconds_now(), next = a->playing ? play(a, now) : INFINITY;
    return a->spinning || a->previewing ? fmin(next, turn(a, now)) : next;
}
