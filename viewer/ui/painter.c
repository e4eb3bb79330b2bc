#include "ui/painter.h"

#include <epoxy/gl.h>
#include <math.h>
#include <stdio.h>

/* The files of shaders/, embedded at build time. */
extern const unsigned char shader_ui_vert[], shader_ui_frag[];

static void attach(GLuint program, GLenum kind, const unsigned char *source)
{
    GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 1, &(const char *){(const char *)source}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static spim_status link_program(GLuint *program, spim_error *err)
{
    *program = glCreateProgram();
    attach(*program, GL_VERTEX_SHADER, shader_ui_vert);
    attach(*program, GL_FRAGMENT_SHADER, shader_ui_frag);
    glLinkProgram(*program);
    GLint linked;
    glGetProgramiv(*program, GL_LINK_STATUS, &linked);
    if (linked) return SPIM_OK;
    char log[512];
    glGetProgramInfoLog(*program, sizeof log, NULL, log);
    (void)snprintf(err->message, sizeof err->message,
                   "the OpenGL driver refused a shader (%.*s); update it, or set "
                   "LIBGL_ALWAYS_SOFTWARE=1",
                   (int)strcspn(log, "\n"), log);
    return err->status = SPIM_ERR_DEVICE;
}

static void declare_attribute(GLuint index, GLint count, GLenum type, size_t offset)
{
    glEnableVertexAttribArray(index);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer */
    glVertexAttribPointer(index, count, type, type != GL_FLOAT, sizeof(ui_vertex), (void *)offset);
}

spim_status painter_create(painter *p, spim_error *err)
{
    if (link_program(&p->program, err)) return err->status;
    glUseProgram(p->program);
    glGenVertexArrays(1, &p->vertex_array);
    glBindVertexArray(p->vertex_array);
    glGenBuffers(2, p->buffers);
    glBindBuffer(GL_ARRAY_BUFFER, p->buffers[0]);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, p->buffers[1]);
    declare_attribute(0, 2, GL_FLOAT, offsetof(ui_vertex, x));
    declare_attribute(1, 2, GL_FLOAT, offsetof(ui_vertex, u));
    declare_attribute(2, 4, GL_UNSIGNED_BYTE, offsetof(ui_vertex, rgba));
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glDisable(GL_DITHER);
    return SPIM_OK;
}

static GLint to_pixels(const painter *p, float points)
{
    return (GLint)lroundf(points * p->scale);
}

static void paint_batch(void *user, const ui_batch *batch)
{
    painter *p = user;
    if (batch->vertices != p->uploaded)
        glBufferData(GL_ARRAY_BUFFER, batch->vertex_count * (GLsizeiptr)sizeof(ui_vertex),
                     p->uploaded = batch->vertices, GL_STREAM_DRAW);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, batch->index_count * (GLsizeiptr)sizeof(uint16_t),
                 batch->indices, GL_STREAM_DRAW);
    ui_rect clip = batch->clip;
    GLint left = to_pixels(p, clip.x), right = to_pixels(p, clip.x + clip.width);
    GLint top = to_pixels(p, clip.y), bottom = to_pixels(p, clip.y + clip.height);
    if (right <= left || bottom <= top) return;
    glScissor(left, p->height - bottom, right - left, bottom - top);
    glBindTexture(GL_TEXTURE_2D, batch->texture ? batch->texture : p->atlas.name);
    glDrawElements(GL_TRIANGLES, batch->index_count, GL_UNSIGNED_SHORT, NULL);
}

void painter_paint(painter *p, const int size[2], float scale)
{
    p->scale = scale;
    p->height = size[1];
    p->uploaded = NULL;
    glViewport(0, 0, size[0], size[1]);
    glUniform2f(glGetUniformLocation(p->program, "window_points"), (float)size[0] / scale,
                (float)size[1] / scale);
    /* The panels have no background of their own: in software, clearing is the cheapest fill. */
    glDisable(GL_SCISSOR_TEST);
    glClearColor((UI_PANEL >> 24) / 255.0f, (UI_PANEL >> 16 & 0xFF) / 255.0f,
                 (UI_PANEL >> 8 & 0xFF) / 255.0f, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glEnable(GL_SCISSOR_TEST);
    ui_each_batch(paint_batch, p);
}

void texture_fill(texture *t, const void *pixels, int width, int height, int bits)
{
    GLenum type = bits == 16 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_BYTE;
    if (!t->name) glGenTextures(1, &t->name);
    glBindTexture(GL_TEXTURE_2D, t->name);
    if (width == t->width && height == t->height) {
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, type, pixels);
        return;
    }
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, type, pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    t->width = width;
    t->height = height;
}
