#include "ui/window.h"

#include <epoxy/gl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "session/phrase.h"

enum { FIRST_WIDTH = 1280, FIRST_HEIGHT = 800, LEAST_WIDTH = 480, LEAST_HEIGHT = 320 };

static spim_status fail_display(const char *cause, spim_error *err)
{
    return cli_fail(err, SPIM_ERR_DEVICE,
                    "cannot open a window: %s; 'spimray render IN -o picture.png' needs no display",
                    cause);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static spim_status start_video(spim_error *err)
{
#ifdef __linux__
    /* Left to itself, SDL would fall back to a window that nobody can see. */
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return fail_display("there is no display (DISPLAY is not set)", err);
    SDL_SetHint(SDL_HINT_VIDEODRIVER, is_set("WAYLAND_DISPLAY") ? "wayland,x11" : "x11");
#endif
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    if (SDL_Init(SDL_INIT_VIDEO) == 0) return SPIM_OK;
    return fail_display(phrase_of("the display does not answer (%s)", SDL_GetError()).text, err);
}

/* X11 counts windows in pixels, and leaves scaling to each program. */
static float desktop_scale(const window *w, int display)
{
    if (w->asked_scale > 0) return w->asked_scale;
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") != 0) return 1;
    const char *stated = getenv("GDK_SCALE");
    float scale = stated ? strtof(stated, NULL) : 0, dots_per_inch;
    if (!(scale >= 1) && SDL_GetDisplayDPI(display, NULL, &dots_per_inch, NULL) == 0)
        scale = floorf(dots_per_inch / 96 * 4 + 0.25f) / 4;
    return fminf(fmaxf(scale, 1), 4);
}

static SDL_Window *create(const window *w)
{
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
    float scale = desktop_scale(w, 0);
    SDL_Rect screen = {0, 0, INT32_MAX, INT32_MAX};
    SDL_GetDisplayUsableBounds(0, &screen);
    return SDL_CreateWindow("spimray", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                            SDL_min((int)(FIRST_WIDTH * scale), screen.w),
                            SDL_min((int)(FIRST_HEIGHT * scale), screen.h),
                            SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
}

spim_status window_open(window *w, float scale, spim_error *err)
{
    *w = (window){.asked_scale = scale};
    if (start_video(err)) return err->status;
    w->sdl = create(w);
    if (w->sdl) w->gl = SDL_GL_CreateContext(w->sdl);
    if (!w->gl)
        return fail_display(
            phrase_of("OpenGL 3.3 is missing (%s), which libgl1-mesa-dri has", SDL_GetError()).text,
            err);
    SDL_SetWindowMinimumSize(w->sdl, LEAST_WIDTH, LEAST_HEIGHT);
    SDL_GL_SetSwapInterval(1);
    glDisable(GL_DITHER);
    /* The panels have no background of their own: in software, clearing is the cheapest fill. */
    glClearColor((UI_PANEL >> 24) / 255.0f, (UI_PANEL >> 16 & 0xFF) / 255.0f,
                 (UI_PANEL >> 8 & 0xFF) / 255.0f, 1);
    return ui_create(w->sdl, w->gl) ? SPIM_OK
                                    : fail_display("libGL does not load, which libgl1 has", err);
}

void window_close(window *w)
{
    ui_destroy();
    if (w->gl) SDL_GL_DeleteContext(w->gl);
    if (w->sdl) SDL_DestroyWindow(w->sdl);
    SDL_Quit();
}

void window_measure(window *w)
{
    int units, before[2] = {w->pixels[0], w->pixels[1]};
    SDL_GetWindowSize(w->sdl, &units, NULL);
    SDL_GL_GetDrawableSize(w->sdl, &w->pixels[0], &w->pixels[1]);
    float pixels_per_unit = (float)w->pixels[0] / (float)SDL_max(units, 1);
    float units_per_point = desktop_scale(w, SDL_max(SDL_GetWindowDisplayIndex(w->sdl), 0));
    float scale = fmaxf(roundf(8 * pixels_per_unit * units_per_point) / 8, 0.5f);
    if (scale != w->scale) {
        ui_load_fonts(scale);
        w->scale = scale;
    }
    w->points_per_unit = pixels_per_unit / scale;
    w->points = (ui_point){(float)w->pixels[0] / scale, (float)w->pixels[1] / scale};
    w->damaged |= before[0] != w->pixels[0] || before[1] != w->pixels[1];
}

bool window_present(window *w)
{
    const uint64_t hash = ui_frame_hash();
    if (hash == w->painted && !w->damaged) return false;
    w->painted = hash;
    w->damaged = false;
    glClear(GL_COLOR_BUFFER_BIT);
    ui_frame_paint(w->pixels, w->scale);
    SDL_GL_SwapWindow(w->sdl);
    return true;
}

void window_fill_texture(window *w, texture *t, const spim_frame *frame)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    const GLenum type = info->bits == 16 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_BYTE;
    const void *pixels = spim_frame_pixels(frame);
    w->damaged = true;
    if (!t->name) glGenTextures(1, &t->name);
    glBindTexture(GL_TEXTURE_2D, t->name);
    if (info->width == t->width && info->height == t->height) {
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, t->width, t->height, GL_RGBA, type, pixels);
        return;
    }
    *t = (texture){t->name, info->width, info->height};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, t->width, t->height, 0, GL_RGBA, type, pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

void window_toggle_full_screen(window *w)
{
    bool full = SDL_GetWindowFlags(w->sdl) & SDL_WINDOW_FULLSCREEN;
    SDL_SetWindowFullscreen(w->sdl, full ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
}

ui_rect window_snap(const window *w, ui_rect rect)
{
    float left = roundf(rect.x * w->scale), top = roundf(rect.y * w->scale);
    float width = fmaxf(roundf((rect.x + rect.width) * w->scale) - left, 1);
    float height = fmaxf(roundf((rect.y + rect.height) * w->scale) - top, 1);
    return (ui_rect){left / w->scale, top / w->scale, width / w->scale, height / w->scale};
}

void window_wake(void *unused)
{
    (void)unused;
    SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT});
}
